// Starts a WebAssembly module, and reads the UUIDs that `bindings-wasm/src/uuid.rs` leaves in it.

import { uuid_failure, uuid4_text, uuid7_bytes, uuid7_text } from "#glue";
import { GROWTH_EMPTIES_VIEWS, instantiate } from "#instantiate";
import type { UuidEngine } from "../engine.js";
import { parseError, SnowmintError } from "../error.js";
import { fromUtf16 } from "./utf16.js";

export function loadUuids(): UuidEngine {
  const memory = instantiate();
  let bytes = new Uint8Array(memory.buffer);

  /** Mints, and gives the place of the result in `bytes`. */
  function addressOf(mint: () => number): number {
    let address: number;
    try {
      address = mint();
    } catch (error) {
      throw trapped(error);
    }
    if (address === 0) throw parseError(fromUtf16(uuid_failure()));
    // A stale view would give an old UUID again. Its length is much the cheaper thing to look at.
    const isStale = GROWTH_EMPTIES_VIEWS ? bytes.length === 0 : bytes.buffer !== memory.buffer;
    if (isStale) bytes = new Uint8Array(memory.buffer);
    return address;
  }

  function textAt(at: number): string {
    const b = bytes;
    // biome-ignore format: One call with every character is the fastest way to a flat string.
    return String.fromCharCode(
      b[at], b[at + 1], b[at + 2], b[at + 3], b[at + 4], b[at + 5],
      b[at + 6], b[at + 7], b[at + 8], b[at + 9], b[at + 10], b[at + 11],
      b[at + 12], b[at + 13], b[at + 14], b[at + 15], b[at + 16], b[at + 17],
      b[at + 18], b[at + 19], b[at + 20], b[at + 21], b[at + 22], b[at + 23],
      b[at + 24], b[at + 25], b[at + 26], b[at + 27], b[at + 28], b[at + 29],
      b[at + 30], b[at + 31], b[at + 32], b[at + 33], b[at + 34], b[at + 35],
    );
  }

  return {
    uuid7: () => textAt(addressOf(uuid7_text)),
    uuid4: () => textAt(addressOf(uuid4_text)),
    uuid7Bytes() {
      const at = addressOf(uuid7_bytes);
      return bytes.slice(at, at + 16);
    },
  };
}

/** A panic in WebAssembly is a trap, which only JavaScript can catch. */
export function trapped(cause: unknown): SnowmintError {
  return new SnowmintError(
    "internal",
    `the WebAssembly engine failed (${cause}); please report this bug`,
    { cause },
  );
}
