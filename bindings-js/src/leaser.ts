/** A worker number and a span of time. Spans of one worker must never overlap. */
export interface Lease {
  readonly worker: number;
  /** The first Unix millisecond of the span. */
  readonly notBeforeMs: number;
  /** The last Unix millisecond of the span. */
  readonly notAfterMs: number;
  /** Any text. It comes back with the lease in `renew` and `release`. */
  readonly token?: string | undefined;
}

/** What a generator asks for. A later version may add fields. */
export interface LeaseRequest {
  /** The allowed workers, as inclusive ranges. */
  readonly workers: readonly (readonly [first: number, last: number])[];
  readonly nowMs: number;
  /** Where the generator would like the span to end. */
  readonly untilMs: number;
  readonly namespace: string;
  /** The canonical spec string. */
  readonly layout: string;
  readonly maxClockSkewMs: number;
}

type Grant = Lease | null | undefined;

/** A source of leases that you write yourself. Each method may be asynchronous. */
export interface Leaser {
  /** A lease, or nothing while no worker is free. */
  acquire(request: LeaseRequest): Grant | PromiseLike<Grant>;
  /** The lease with its new span, or nothing if it was lost. */
  renew(lease: Lease, request: LeaseRequest): Grant | PromiseLike<Grant>;
  /** The worker's next span must start after `lastUsedMs`. The result is awaited, then ignored. */
  release(lease: Lease, lastUsedMs: number): unknown;
}
