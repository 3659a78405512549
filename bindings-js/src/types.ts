/** Whole Unix milliseconds, a `Date`, or RFC 3339 text with a zone. */
export type Time = number | Date | string;

/** An ID as a number, as text, or as the big-endian bytes of a binary column. */
export type Id = bigint | string | Uint8Array;

/** Gives the time in whole Unix milliseconds. For tests. */
export type Clock = () => number;

export type LogLevel = "error" | "warn" | "info" | "debug";

/** An ID's fields. A UUID has only its time, and only some layouts split the worker or have a shard. */
export interface Decoded {
  readonly timestampMs: number;
  readonly worker: number | null;
  readonly sequence: number | null;
  readonly datacenter: number | null;
  readonly machine: number | null;
  readonly shard: number | null;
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
  /** How far the last ID's time is ahead of the clock. */
  readonly aheadMs: number;
}
