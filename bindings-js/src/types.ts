import type { Layout } from "./layout.js";

/** Whole Unix milliseconds, a `Date`, or RFC 3339 text with a zone. */
export type Time = number | Date | string;

/** An ID as a number, as text, or as the big-endian bytes of a binary column. */
export type Id = bigint | string | Uint8Array;

/** Gives the time in whole Unix milliseconds. For tests. */
export type Clock = () => number;

export interface SnowflakeOptions {
  /** A `Layout`, a preset's name or a spec string. */
  layout?: Layout | string | undefined;
  /** The pool within the store. Default `"default"`. */
  namespace?: string | undefined;
  /** The workers that may be leased, such as `"0-31,40"`. */
  workers?: string | undefined;
  /** Leases only the workers of this datacenter. Not together with `workers`. */
  datacenter?: number | undefined;
  /** The greatest existing ID. Opening fails unless new IDs are above it. */
  afterId?: Id | undefined;
  /** The longest span that is leased at a time. */
  leaseTtlMs?: number | undefined;
  /** Leases a span to the layout's end, so that the store is needed only once. */
  permanent?: boolean | undefined;
  /** How long to wait for a free worker. Default 30,000. */
  acquireTimeoutMs?: number | undefined;
  /** Leases on first use. */
  lazy?: boolean | undefined;
  /** The largest step back of the clock that is absorbed. Default 5. */
  maxClockStepMs?: number | undefined;
  /** How far the clock may be from the store's. Default 10,000; 0 turns the check off. */
  maxClockSkewMs?: number | undefined;
  /** Starts a quiet tick at a random sequence, so that `id % shards` is even. */
  randomSequenceStart?: boolean | undefined;
  /** The credential of a leaser that needs one. */
  token?: string | undefined;
  clock?: Clock | undefined;
}

export interface BlocksOptions {
  /** How many numbers one write reserves. Default 1,000; with 1, nothing is fetched ahead. */
  blockSize?: number | undefined;
  /** The first number. Default 1. A counter remembers it, and refuses another. */
  start?: number | bigint | undefined;
  /** The distance between numbers. Default 1. A counter remembers it, and refuses another. */
  step?: number | undefined;
  /** The group of counters within the store. Default `"default"`. */
  namespace?: string | undefined;
  /** How long a fetch may contend with other processes. Default 30,000. */
  acquireTimeoutMs?: number | undefined;
  /** Touches the store on first use. */
  lazy?: boolean | undefined;
}

export interface Stats {
  /** The resolved leaser, without secrets. */
  readonly leaser: string;
  /** Null while no worker is leased. */
  readonly worker: number | null;
  readonly healthy: boolean;
  readonly ids: number;
  readonly sequenceWaits: number;
  readonly clockSteps: number;
  readonly clockErrors: number;
  readonly renewals: number;
  readonly renewalFailures: number;
  readonly leaseRemainingMs: number;
  readonly layoutRemainingMs: number;
}
