// The entry `snowmint/uuid`: fresh UUIDs only, over a WebAssembly module a fraction of the size.

import { instantiate } from "#instantiate";
import type { UuidEngine } from "./engine.js";
import { uuidsIn } from "./engines/wasm-uuids.js";

export { type ErrorCode, SnowmintError } from "./error.js";

let loaded: UuidEngine | undefined;

function current(): UuidEngine {
  loaded ??= uuidsIn(instantiate());
  return loaded;
}

/** A UUIDv7 in lower case, greater than every earlier one. */
export function uuid7(): string {
  return current().uuid7();
}

/** A UUIDv7 as its 16 bytes. */
export function uuid7Bytes(): Uint8Array {
  return current().uuid7Bytes();
}

/** A random UUIDv4, which reveals no time. */
export function uuid4(): string {
  return current().uuid4();
}
