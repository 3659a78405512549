import { argument, listFor } from "./arguments.js";
import { call } from "./call.js";
import { current } from "./engine.js";
import { PACKED_IDS, unpackUuids } from "./packed.js";
import type { Time } from "./types.js";
import { checkUuid7Arguments } from "./warnings.js";

/** A UUIDv7 in lower case, greater than every earlier one. */
export function uuid7(): string;
export function uuid7(first: unknown = undefined, second: unknown = undefined): string {
  if (first !== undefined) checkUuid7Arguments(first, second);
  return current().uuid7() ?? call("uuid7", {});
}

/** A UUIDv7 as its 16 bytes. */
export function uuid7Bytes(): Uint8Array {
  return current().uuid7Bytes() ?? Uint8Array.from(call("uuid7Bytes", {}));
}

/** `count` increasing UUIDv7s. */
export function uuid7Batch(count: number): string[] {
  const uuids = listFor<string>(count);
  for (let index = 0; index < uuids.length; ) {
    const text = current().packedUuid7s(Math.min(PACKED_IDS, uuids.length - index));
    if (text) index = unpackUuids(text, uuids, index);
    else uuids[index++] = uuid7();
  }
  return uuids;
}

/** A UUIDv7 for a given time, for backfills. It does not affect `uuid7()`. */
export function uuid7At(time: Time): string {
  return call("uuid7At", { time: argument(time) });
}

/** The Unix millisecond in a UUIDv7. */
export function uuid7TimestampMs(uuid: string | Uint8Array): number {
  return call("uuid7TimestampMs", { uuid: argument(uuid) });
}

/** The Unix millisecond in a UUID of version 1, 6 or 7, a TypeID or a ULID. */
export function uuidTimestampMs(uuid: string | Uint8Array): number {
  return call("uuidTimestampMs", { uuid: argument(uuid) });
}

/** The usual lower-case form of a UUID in any spelling, or of its 16 bytes. */
export function parseUuid(uuid: string | Uint8Array): string {
  return call("parseUuid", { uuid: argument(uuid) });
}

/** The least and the greatest UUIDv7 of an instant, for range scans. */
export function uuid7Bounds(time: Time): [string, string] {
  return call("uuid7Bounds", { time: argument(time) });
}

/** A random UUIDv4, which reveals no time. */
export function uuid4(): string {
  return current().uuid4() ?? call("uuid4", {});
}
