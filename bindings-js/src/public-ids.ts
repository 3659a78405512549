import { argument, soleOption, typeName } from "./arguments.js";
import { call } from "./call.js";
import { holdWhileUsed } from "./handle.js";
import type { Argument } from "./protocol.js";
import type { Id } from "./types.js";

export interface CipherOptions {
  /** Each tweak, such as a table's name, gives another map from the same key. It is no secret. */
  tweak?: Uint8Array | undefined;
}

/**
 * Maps an ID to a public one and back, so that a URL shows neither when a row was made nor how many
 * there are. Every 63-bit number decrypts to some ID. Its methods also work detached.
 */
export class Cipher {
  readonly encrypt: (id: Id) => bigint;
  readonly decrypt: (publicId: Id) => bigint;

  /** `key` is 32 random bytes. It is copied. */
  constructor(key: Uint8Array, options?: CipherOptions) {
    const tweak = soleOption(options, "tweak") ?? new Uint8Array();
    const fields = { key: bytes(key), tweak: bytes(tweak) };
    const held = holdWhileUsed(() => call("newCipher", fields));
    this.encrypt = (id) =>
      BigInt(call("encrypt", { id: argument(id), handle: held.handle.number }));
    this.decrypt = (id) =>
      BigInt(call("decrypt", { id: argument(id), handle: held.handle.number }));
  }
}

/** Unlike an ID, a tweak may have any length. */
function bytes(value: unknown): Argument {
  return typeName(value) === "Uint8Array"
    ? { bytes: Array.from(value as Uint8Array) }
    : argument(value);
}

/** The ID with its 63 low bits in reverse, for stores that partition by key range. Its own inverse. */
export function scatter(id: Id): bigint {
  return BigInt(call("scatter", { id: argument(id) }));
}
