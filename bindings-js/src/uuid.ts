// The entry `snowmint/uuid`: fresh UUIDs only, over a WebAssembly module a fraction of the size.

import * as engine from "./engines/wasm-uuids.js";
import { checkUuid7Arguments } from "./warnings.js";

export { type ErrorCode, SnowmintError } from "./error.js";

/** A UUIDv7 in lower case, greater than every earlier one. */
export function uuid7(): string;
export function uuid7(first: unknown = undefined, second: unknown = undefined): string {
  if (first !== undefined) checkUuid7Arguments(first, second);
  return engine.uuid7();
}

/** A UUIDv7 as its 16 bytes. */
export function uuid7Bytes(): Uint8Array {
  return engine.uuid7Bytes();
}

/** A random UUIDv4, which reveals no time. */
export function uuid4(): string {
  return engine.uuid4();
}
