// Every call into the core but the fast ones. `bridge/src/request.rs` answers these requests.

import { current } from "./engine.js";
import { type ErrorCode, SnowmintError } from "./error.js";
import type { Outcome, Post } from "./exchange.js";
import type { Created } from "./handle.js";
import type { Decoded, LayoutFields } from "./layout.js";
import type { Lease } from "./leaser.js";
import type { LogLevel } from "./logger.js";
import type { Reply, Step } from "./pump.js";
import type { Clock, Stats } from "./types.js";

/** A value of any type, described so that the core can judge it. */
export type Argument =
  | { boolean: boolean }
  | { bigint: string }
  | { number: string }
  | { string: string }
  | { date: number }
  | { bytes: number[] }
  | { other: string };

/** A key or a tweak, or what was passed in its place. */
export type Bytes = number[] | Argument;

type Callback = "clock" | "leaser";

export interface Thrown {
  by: Callback;
  code: string | null;
  message: string;
}

export type Reading = { returned: Argument } | { threw: Thrown };

/** What each of a generator's callbacks threw last, kept to become an error's `cause`. */
export type Causes = { [by in Callback]?: unknown };

/** A stalled call: the ticket that resumes it, and the pause that JavaScript must take first. */
export type Parked = { ticket: number; pauseMs: number | null; needsClaim: boolean };

/** What is left of a generator whose instance has trapped. */
type Predecessor = { lastId: string; lease: Reply; isClosed: boolean };

export type GeneratorArguments = Options & { leaser: Argument | null; reading: Reading | null };
type Started = Created & { needsFetch: boolean; fixedKey: string | null; leaserTimeoutMs: number };

type Handle = { handle: number };
type Options = { options: [string, Argument][] };
type InLayout = { layout: Argument | null };

interface Requests {
  count(fields: { count: Argument }): number;
  layout(fields: InLayout): LayoutFields & { spec: string };
  keepLayout(fields: InLayout): number;
  decode(fields: InLayout & { id: Argument }): Decoded;
  compose(fields: InLayout & { time: Argument; worker: Argument; sequence: Argument }): string;
  bounds(fields: InLayout & { time: Argument }): [string, string];
  uuid7At(fields: { time: Argument }): string;
  uuid7Bounds(fields: { time: Argument }): [string, string];
  uuid7TimestampMs(fields: { uuid: Argument }): number;
  newUuid7Generator(fields: { order: string | null }): Created;
  nextUuid7(fields: Handle & { reading: Reading }): string;
  freeUuid7Generator(fields: Handle): null;
  newCipher(fields: { key: Bytes; tweak: Bytes }): number;
  encrypt(fields: Handle & { id: Argument }): string;
  decrypt(fields: Handle & { id: Argument }): string;
  freeCipher(fields: Handle): null;
  scatter(fields: { id: Argument }): string;
  startGenerator(fields: GeneratorArguments & { predecessor: Predecessor | null }): Started;
  startCounter(fields: Options & { store: Argument; name: Argument }): number;
  open(fields: Handle & { ticket: number }): boolean;
  park(fields: Handle): Parked | null;
  setClock(fields: Handle & { reading: Reading }): null;
  step(fields: Handle): { step: Step; held: Lease | null };
  reply(fields: Handle & { reply: Reply }): null;
  claim(fields: Handle & { isOpen: boolean; lastId: string | null }): null;
  fetched(fields: Handle & { outcome: Outcome }): Post | null;
  stats(fields: Handle): Stats;
  beginClose(fields: Handle): string | null;
  isReleased(fields: Handle): boolean;
  close(fields: Handle): null;
  free(fields: Handle): null;
  takeLogs(fields: { inbox: number; wantsMore: boolean }): [LogLevel, string][];
}

type Answer<T> =
  { ok: T } | { error: { code: ErrorCode; message: string; thrownBy: Callback | null } };

export function call<Name extends keyof Requests>(
  name: Name,
  fields: Parameters<Requests[Name]>[0],
  causes?: Causes,
): ReturnType<Requests[Name]> {
  const text = current().call(`{"${name}":${JSON.stringify(fields)}}`);
  const answer: Answer<ReturnType<Requests[Name]>> = JSON.parse(text);
  if ("ok" in answer) return answer.ok;
  const { code, message, thrownBy } = answer.error;
  throw new SnowmintError(code, message, thrownBy ? { cause: causes?.[thrownBy] } : undefined);
}

let lastCount = 0;

/** A list with room for `count` IDs. The core's verdict on a count is kept for the next call. */
export function listFor<T>(count: number): T[] {
  if (count !== lastCount) lastCount = call("count", { count: argument(count) });
  return new Array<T>(lastCount);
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

/** The value of the one option that a constructor has, if it was given. */
export function soleOption(options: unknown, only: string): unknown {
  const entries = optionEntries(options);
  const stray = entries.find(([name]) => name !== only);
  if (!stray) return entries[0]?.[1];
  const message = `unknown option \`${stray[0]}\`; the only one is \`${only}\``;
  throw new SnowmintError("invalid_argument", message);
}

export function readClock(clock: Clock, causes: Causes): Reading {
  try {
    return { returned: argument(clock()) };
  } catch (error) {
    return { threw: keepThrown("clock", error, causes) };
  }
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
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}
