// The requests that `bridge/src/request.rs` answers, and the values in them.

import type { ErrorCode } from "./error.js";
import type { Lease } from "./leaser.js";
import type { Decoded, LogLevel, Stats } from "./types.js";

/** A value of any type, described so that the core can judge it. */
export type Argument =
  | { boolean: boolean }
  | { bigint: string }
  | { number: string }
  | { string: string }
  | { date: number }
  | { bytes: number[] }
  | { other: string };

export type Callback = "clock" | "leaser";

export type Thrown = { by: Callback; code: string | null; message: string };

export type Reading = { returned: Argument } | { threw: Thrown };

export interface LeaserCall {
  kind: "call";
  method: "acquire" | "renew" | "release";
  arguments: unknown[];
  timeoutMs: number;
}

/** A request to a `snowmint serve` node. */
export interface Post {
  kind: "post";
  url: string;
  headers: [string, string][];
  body: string;
  timeoutMs: number;
  maxReplyBytes: number;
  retryHeader: string;
}

type Step = LeaserCall | Post | { kind: "sleep"; ms: number };

/** What came of a `LeaserCall` or a `Post`. */
export type Reply =
  | "nothing"
  | { lease: { [field in keyof Lease]: Argument | null } }
  | { threw: Thrown }
  | "timedOut"
  | { response: { status: number; retryAfterMs: string | null; body: string } }
  | "tooLarge"
  | "failed";

// A waiter remembers how long one call has waited. Any greater number names one that `wait` saved.
export const NEW_WAITER = 0;
/** It waits for the next tick, but never for a lease. */
export const NEW_CLOCK_ONLY_WAITER = 1;

/** How a call takes a pause. `timer` counts its polls so far. */
export type Wait = "block" | "giveUp" | { timer: number };

export interface Created {
  handle: number;
  /** Where the engine keeps the 64 bits from which a successor continues, if it needs any. */
  address?: number;
}

/** What is left of a generator whose instance has trapped. */
export type Predecessor = { lastId: string | null; lease: Reply; isClosed: boolean };

export type Fixed = { key: string; isLazy: boolean };

export type Options = [string, Argument][];

type Handle = { handle: number };
type InLayout = { layout: Argument | null };

export interface Requests {
  count(fields: { count: Argument }): number;
  shard(fields: { shard: Argument }): number;
  /** The answer also has each field of a `Layout`. */
  layout(fields: InLayout): { spec: string };
  /** Gives the spec of a generator's layout. */
  layoutOf(fields: Handle): string;
  keepLayout(fields: InLayout): number;
  decode(fields: InLayout & { id: Argument }): Decoded;
  /** Replaces each ID of its column by the bits of a `number`. */
  timestampsMs(fields: InLayout & { isSigned: boolean }): null;
  compose(
    fields: InLayout & {
      time: Argument;
      worker: Argument;
      sequence: Argument;
      shard: Argument | null;
    },
  ): string;
  bounds(fields: InLayout & { time: Argument }): [string, string];
  uuid7(fields: object): string;
  uuid7Bytes(fields: object): number[];
  uuid4(fields: object): string;
  uuid7At(fields: { time: Argument }): string;
  uuid7Bounds(fields: { time: Argument }): [string, string];
  uuid7TimestampMs(fields: { uuid: Argument }): number;
  uuidTimestampMs(fields: { uuid: Argument }): number;
  parseUuid(fields: { uuid: Argument }): string;
  typeid(fields: { prefix: Argument; uuid: Argument | null }): string;
  parseTypeid(fields: { text: Argument; prefix: Argument | null }): string;
  toBase32(fields: { id: Argument }): string;
  fromBase32(fields: { text: Argument }): { id: string; isUuid: boolean };
  newCodec(fields: { prefix: Argument; key: Argument | null }): Created;
  codecEncode(fields: Handle & { id: Argument }): string;
  codecDecode(fields: Handle & { text: Argument }): string;
  newUuid7Generator(fields: { order: string | null }): Created;
  nextUuid7(fields: Handle & { reading: Reading }): string;
  newCipher(fields: { key: Argument; tweak: Argument }): Created;
  encrypt(fields: Handle & { id: Argument }): string;
  decrypt(fields: Handle & { id: Argument }): string;
  scatter(fields: { id: Argument }): string;
  newSnowflake(fields: {
    leaser: Argument | null;
    options: Options;
    reading: Reading | null;
    predecessor: Predecessor | null;
  }): Created & { hasThread: boolean; needsFetch: boolean; fixed: Fixed | null };
  newBlocks(fields: {
    stores: Argument[];
    name: Argument;
    options: Options;
  }): Created & { needsFetch: boolean };
  pollOpen(fields: Handle & { waiter: number }): boolean;
  /** Follows a poll that gave nothing. Null means that the call gives up. */
  wait(fields: Handle & { how: Wait }): { waiter: number; timerMs: number | null } | null;
  /** Gives the last ID of a `fixed:` worker. */
  beginClose(fields: Handle): string | null;
  /** Gives the milliseconds until the next poll, or null when the close is over. */
  pollClose(fields: Handle & { polls: number }): number | null;
  close(fields: Handle): null;
  setClock(fields: Handle & { reading: Reading }): null;
  step(fields: Handle): { step: Step | null; held: Lease | null };
  reply(fields: Handle & { reply: Reply }): null;
  claim(fields: Handle & { isTaken: boolean; lastId: string | null }): null;
  stats(fields: Handle): Stats;
  free(fields: Handle): null;
  takeLogs(fields: { queue: number; wantsMore: boolean }): [LogLevel, string][];
}

export type Answer<T> =
  { ok: T } | { error: { code: ErrorCode; message: string; thrownBy: Callback | null } };
