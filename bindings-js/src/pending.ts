import { Alarm } from "./alarm.js";

export interface Limits {
  timeoutMs: number;
  /** Is aborted when the call ends in any way. */
  aborter?: AbortController;
}

/** A call on a leaser or a node that has not been answered yet, and its deadline. */
export class Pending<T> {
  readonly #alarm = new Alarm();
  readonly #deadline: number;
  readonly #aborter: AbortController | undefined;
  #report: ((outcome: T | "timedOut") => void) | undefined;

  /** Calls `report` once, later, unless the call is cancelled. `answer` must not reject. */
  constructor(
    answer: Promise<T>,
    { timeoutMs, aborter }: Limits,
    report: (outcome: T | "timedOut") => void,
  ) {
    this.#report = report;
    this.#aborter = aborter;
    this.#deadline = performance.now() + timeoutMs;
    this.#alarm.set(timeoutMs, () => this.#end("timedOut"));
    void answer.then((outcome) => this.#end(outcome));
  }

  /** Cloudflare Workers drop both the I/O and the timers of a request that has ended. */
  endIfOverdue(): void {
    if (performance.now() > this.#deadline) this.#end("timedOut");
  }

  cancel(): void {
    this.#report = undefined;
    try {
      this.#alarm.cancel();
      this.#aborter?.abort();
    } catch {
      // Workers refuse to touch the I/O of another request, which is over anyway.
    }
  }

  #end(outcome: T | "timedOut"): void {
    const report = this.#report;
    this.cancel();
    report?.(outcome);
  }
}
