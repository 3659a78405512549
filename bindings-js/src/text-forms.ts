// IDs as text in base32: TypeID, TSID, ULID, and a codec's.

import { argument, soleOption } from "./arguments.js";
import { call } from "./call.js";
import { current } from "./engine.js";
import { holdWhileUsed } from "./handle.js";
import type { Id } from "./types.js";

const SUFFIX_LENGTH = 26;
/** A program has few prefixes, unless it takes them from its input. */
const MOST_KEPT = 1024;
/** For each prefix that the core has accepted, what it wrote before the suffix. */
let starts: Map<string, string> | undefined;

/**
 * The TypeID of `uuid`, or else of a new UUIDv7, such as `user_01h455vb4pex5vsknk084sn02q`. A prefix
 * has up to 63 lower-case letters, with underscores only between them.
 */
export function typeid(prefix: string, uuid?: string | Uint8Array): string {
  if (uuid !== undefined) return call("typeid", { prefix: argument(prefix), uuid: argument(uuid) });
  const start = starts?.get(prefix);
  const suffix = start !== undefined && current().typeidSuffix();
  return suffix ? start + suffix : mintByRequest(prefix);
}

function mintByRequest(prefix: string): string {
  const text = call("typeid", { prefix: argument(prefix), uuid: null });
  starts ??= new Map();
  if (starts.size < MOST_KEPT) starts.set(prefix, text.slice(0, -SUFFIX_LENGTH));
  return text;
}

/** The UUID of a TypeID, whose prefix must be `prefix` if that is given. */
export function parseTypeid(text: string, prefix?: string): string {
  const expected = prefix == null ? null : argument(prefix);
  return call("parseTypeid", { text: argument(text), prefix: expected });
}

/** Crockford's base32: a Snowflake ID as a TSID's 13 characters, or a UUID as a ULID's 26. */
export function toBase32(id: Id): string {
  return call("toBase32", { id: argument(id) });
}

/** The Snowflake ID of a TSID, as a bigint, or the UUID of a ULID, as a string. */
export function fromBase32(text: string): bigint | string {
  const { id, isUuid } = call("fromBase32", { text: argument(text) });
  return isUuid ? id : BigInt(id);
}

export interface CodecOptions {
  /** 32 random bytes, with which each ID is encrypted. It is copied. */
  key?: Uint8Array | undefined;
}

/**
 * Writes the Snowflake IDs of one type as text such as `ord_04w86bb0g4007`, and reads them back.
 * Without a key, the text sorts as its ID does, and hides nothing. Its methods also work detached.
 */
export class Codec {
  readonly prefix: string;
  readonly encode: (id: Id) => string;
  /** Another prefix is `invalid_id`, but text that was made up may give some ID. */
  readonly decode: (text: string) => bigint;

  /** A prefix has up to 63 lower-case letters, with underscores only between them. */
  constructor(prefix: string, options?: CodecOptions) {
    const key = soleOption(options, "key");
    const fields = { prefix: argument(prefix), key: key === undefined ? null : argument(key) };
    const held = holdWhileUsed(() => call("newCodec", fields));
    this.prefix = prefix;
    this.encode = (id) => call("codecEncode", { id: argument(id), handle: held.handle.number });
    this.decode = (text) =>
      BigInt(call("codecDecode", { text: argument(text), handle: held.handle.number }));
  }
}
