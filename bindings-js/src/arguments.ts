// Describes JavaScript's values for the core, which judges them.

import { type Causes, call } from "./call.js";
import { SnowmintError } from "./error.js";
import type { Argument, Callback, Options, Thrown } from "./protocol.js";

let lastCount = 0;

/** A list with room for `count` IDs. The core's verdict on a count is kept for the next call. */
export function listFor<T>(count: number): T[] {
  if (count !== lastCount) lastCount = call("count", { count: argument(count) });
  return new Array<T>(lastCount);
}

/** A shard as the engines take it. A bigint that a number cannot hold fits no layout either. */
export function shardNumber(shard: unknown): number {
  if (typeof shard === "number") return shard;
  return typeof shard === "bigint" ? Number(shard) : call("shard", { shard: argument(shard) });
}

/** Refuses anything but a typed array of 64-bit integers. */
export function checkColumn(name: string, value: unknown): void {
  if (!["BigInt64Array", "BigUint64Array"].includes(typeName(value))) {
    throw wrongType(name, "a BigInt64Array or a BigUint64Array", value);
  }
}

/** More are no ID, and too many to spell out in JSON. */
const MOST_BYTES = 1024;

export function argument(value: unknown): Argument {
  switch (typeof value) {
    case "boolean":
      return { boolean: value };
    case "bigint":
      return { bigint: String(value) };
    case "number":
      return { number: String(value) };
    case "string":
      return { string: wellFormed(value) };
  }
  const name = typeName(value);
  if (name === "Uint8Array") {
    const bytes = value as Uint8Array;
    return bytes.length > MOST_BYTES ? { other: `${bytes.length} bytes` } : { bytes: [...bytes] };
  }
  if (name !== "Date") return { other: wellFormed(name) };
  const ms = (value as Date).getTime();
  return Number.isNaN(ms) ? { other: "an invalid Date" } : { date: ms };
}

/** Unlike `instanceof`, this also knows the objects of another realm, such as Jest's. */
export function typeName(value: unknown): string {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return tag === "Object" ? "object" : tag;
}

/** The error for a value whose type matters only to JavaScript. */
export function wrongType(name: string, expected: string, value: unknown): SnowmintError {
  return new SnowmintError(
    "invalid_argument",
    `${name} must be ${expected}, not ${typeName(value)}`,
  );
}

/** The options that were given a value. */
export function optionEntries(options: unknown): [string, unknown][] {
  if (options == null) return [];
  if (typeName(options) !== "object") throw wrongType("the options", "an object", options);
  return Object.entries(options).filter(([, value]) => value != null);
}

export function describeOptions(entries: [string, unknown][]): Options {
  return entries.map(([name, value]) => [wellFormed(name), argument(value)]);
}

/** The value of the one option that a constructor has, if it was given. */
export function soleOption(options: unknown, only: string): unknown {
  const entries = optionEntries(options);
  const stray = entries.find(([name]) => name !== only);
  if (!stray) return entries[0]?.[1];
  const message = `there is no option \`${stray[0]}\`; the only option here is \`${only}\``;
  throw new SnowmintError("invalid_argument", message);
}

export function keepThrown(by: Callback, error: unknown, causes: Causes): Thrown {
  causes[by] = error;
  try {
    return error instanceof SnowmintError
      ? { by, code: wellFormed(String(error.code)), message: wellFormed(error.message) }
      : { by, code: null, message: wellFormed(String(error)) };
  } catch {
    return { by, code: null, message: "a value that cannot be printed" };
  }
}

/** Replaces half of a surrogate pair, which a Rust string cannot hold. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}
