import type { Decoded } from "../types.js";
import type { Timers } from "./fake-timers.js";

/** One instance of the core. Handles and waiters hold only in the one that gave them. */
export interface Instance {
  /** Whether it has stopped for good. The engine then goes on in a new one. */
  hasTrapped: boolean;
  readonly memory?: { readonly buffer: ArrayBuffer };
}

/** What the package needs from the addon or from WebAssembly. */
export interface Engine extends ShortCuts {
  readonly name: "native" | "wasm";
  /** The instance that answers from now on. */
  instance(): Instance;
  /** Answers a JSON request. */
  call(request: string): string;
  /** Answers a request that reads and rewrites `column`. */
  callOnColumn(request: string, column: BigUint64Array): string;
  /** Starts to keep log lines. `notify` is called when there are some, but never inside a call. */
  openLogQueue(notify: () => void): number;
  /** The timers behind every pause and renewal. */
  timers(): Timers;
}

/** The hot paths. Each gives its result or falls short, and a request then says why. */
export interface ShortCuts {
  uuid7(): string | undefined;
  uuid7Bytes(): Uint8Array | undefined;
  uuid4(): string | undefined;
  /** What follows the prefix in a new TypeID. */
  typeidSuffix(): string | undefined;
  /** Polls for one ID. */
  next(handle: number, waiter: number): bigint | null;
  nextInShard(handle: number, waiter: number, shard: number): bigint | null;
  /** Polls for IDs, and gives how many it wrote. */
  fill(handle: number, waiter: number, out: BigUint64Array, shard?: number): number;
  /** The fields of an ID in a kept layout. */
  decode(id: bigint, layout: number): Decoded | null;
  decodeText(id: string, layout: number): Decoded | null;
  /** New UUIDv7s, as `packed.ts` reads them. */
  packedUuid7s(count: number): string;
  /** These IDs in decimal digits, as `packed.ts` reads them. */
  packedDecimals(ids: BigUint64Array): string;
}
