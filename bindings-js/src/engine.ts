// What the surface needs from an engine. The build chooses `#engine` for each runtime.

import { load } from "#engine";
import type { Decoded } from "./layout.js";
import type { Timers } from "./timers.js";

/** @internal One instance of the core. Handles and tickets hold only in the one that gave them. */
export interface Instance {
  /** Whether it has stopped for good. The engine then goes on in a new one. */
  hasTrapped: boolean;
  readonly memory?: { readonly buffer: ArrayBuffer };
}

/** @internal */
export interface Engine {
  readonly name: "native" | "wasm";
  /** The instance that answers from now on. */
  instance(): Instance;
  uuid7(): string;
  uuid7Bytes(): Uint8Array;
  uuid4(): string;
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
  /** Starts to keep log lines. `notify` is called when there are some, but never inside a call. */
  openInbox(notify: () => void): number;
  /** The timers behind every pause and renewal. */
  timers(): Timers;
}

// A ticket starts a call in one of these manners. Any greater one resumes a call that stalled.
/** @internal Blocks for a tick, but never for a lease. */
export const BRIEF = 0;
/** @internal Blocks for a tick, and for one attempt to lease or to fetch a block. */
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
