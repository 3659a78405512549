// What the surface needs from an engine. The build chooses `#engine` for each runtime.

import { load } from "#engine";
import type { Decoded } from "./layout.js";

/** @internal */
export interface UuidEngine {
  uuid7(): string;
  uuid7Bytes(): Uint8Array;
  uuid4(): string;
}

/** @internal */
export type Timers = Pick<typeof globalThis, "setTimeout" | "clearTimeout">;

/** @internal */
export interface Engine extends UuidEngine {
  readonly name: "native" | "wasm";
  /** Answers a JSON request. */
  call(request: string): string;
  /** One ID. Null means that the attempt stalled. */
  next(handle: number, ticket: number): bigint | null;
  /** Gives how many IDs it wrote. Fewer than fit means that it stalled. */
  fill(handle: number, ticket: number, out: BigUint64Array): number;
  /** The fields of an ID in a kept layout. After null, a request gives the error. */
  decode(id: bigint, layout: number): Decoded | null;
  /** New UUIDv7s, as `pages.ts` reads them. Empty after a failure. */
  uuid7Page(count: number): string;
  /** These IDs in decimal digits, as `pages.ts` reads them. */
  decimalPage(ids: BigUint64Array): string;
  /** The timers behind every pause and renewal. */
  readonly timers: Timers;
  /** Whether a test has replaced those, so that they may never fire. */
  hasFakeTimers(): boolean;
}

// A ticket starts a call in one of these manners. Any greater one resumes a call that stalled.
/** @internal Blocks for a tick, but never for a lease. */
export const BRIEF = 0;
/** @internal Blocks for as long as it takes. */
export const BLOCKING = 1;
/** @internal Never blocks. */
export const ASYNC = 2;
/** @internal Gives up where another call would pause. */
export const TRY = 3;

let loaded: Engine | undefined;

/** @internal Loads the engine on first use, so that importing does nothing. */
export function current(): Engine {
  loaded ??= load();
  return loaded;
}

/** Which engine mints: Node's addon, or WebAssembly. */
export function engine(): "native" | "wasm" {
  return current().name;
}
