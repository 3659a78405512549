// Reads the UUIDs that `bindings-wasm/src/uuid.rs` leaves in a module's memory.

import { uuid_failure, uuid4_text, uuid7_bytes, uuid7_text } from "#glue";
import { GROWTH_EMPTIES_VIEWS } from "#instantiate";
import { type ErrorCode, SnowmintError } from "../error.js";
import { running, trapped } from "./wasm-instance.js";

const HYPHEN = 45;

export function uuid7(): string {
  return textOf(resultOf(uuid7_text));
}

export function uuid4(): string {
  return textOf(resultOf(uuid4_text));
}

export function uuid7Bytes(): Uint8Array {
  return resultOf(uuid7_bytes).slice(0, 16);
}

/** Gives the bytes of the result, which is always in one place. */
export function resultOf(mint: () => number): Uint8Array<ArrayBuffer> {
  const instance = running();
  let address: number;
  try {
    address = mint();
  } catch (error) {
    instance.hasTrapped = true;
    throw trapped(error);
  }
  if (address === 0) throw lastFailure();
  const { uuid } = instance;
  // A stale view would give an old UUID again. Its length is much the cheaper thing to look at.
  const isStale = GROWTH_EMPTIES_VIEWS ? uuid.length === 0 : uuid.buffer !== instance.memory.buffer;
  if (isStale) instance.uuid = new Uint8Array(instance.memory.buffer, address, 36);
  return instance.uuid;
}

function textOf(b: Uint8Array): string {
  // biome-ignore format: One call with every character is the fastest way to a flat string.
  return String.fromCharCode(
    b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], HYPHEN,
    b[9], b[10], b[11], b[12], HYPHEN,
    b[14], b[15], b[16], b[17], HYPHEN,
    b[19], b[20], b[21], b[22], HYPHEN,
    b[24], b[25], b[26], b[27], b[28], b[29], b[30], b[31], b[32], b[33], b[34], b[35],
  );
}

/** Reads "code: message". The small module answers no requests, so none can say why. */
function lastFailure(): SnowmintError {
  let text = "";
  while (uuid_failure(text.length)) text += String.fromCharCode(uuid_failure(text.length));
  const colon = text.indexOf(": ");
  return new SnowmintError(text.slice(0, colon) as ErrorCode, text.slice(colon + 2));
}
