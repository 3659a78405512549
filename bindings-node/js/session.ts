// One generator in the engine, from its start to its release: its clock, its leaser, its waits.
// Timers and the exit hook hold on to a session, so it must not refer to its `Snowflake`.

import { Alarm } from "./alarm.js";
import {
  type Argument,
  argument,
  type Causes,
  call,
  optionEntries,
  readClock,
  wellFormed,
} from "./bridge.js";
import { ASYNC, current } from "./engine.js";
import { Layout } from "./layout.js";
import { atExit } from "./lifetime.js";
import { isLeaser, Pump } from "./pump.js";
import type { Clock, Stats } from "./types.js";

/** How stale the renewal thread's view of an injected clock may get. */
const CLOCK_REFRESH_MS = 50;

/** Pauses between looks at a release: quick at first, and about 5 s in all. */
const RELEASE_PAUSES_MS = [...Array(20).fill(1), ...Array(100).fill(50)];

/** Tries a call with the ticket that starts or resumes it. False means that it stalled. */
export type Attempt = (ticket: number) => boolean;

export class Session {
  readonly handle: number;
  readonly causes: Causes = {};
  readonly #pump: Pump | undefined;
  readonly #refresh = new Alarm();
  readonly #sleepers = new Set<() => void>();
  readonly #cancelExit: () => void;
  #clock: Clock | undefined;
  #closing: Promise<void> | undefined;

  constructor(leaser: unknown, options: unknown) {
    const named: [string, Argument][] = [];
    for (const [name, value] of optionEntries(options)) {
      if (name === "clock" && typeof value === "function") this.#clock = value as Clock;
      else
        named.push([wellFormed(name), argument(value instanceof Layout ? String(value) : value)]);
    }
    const hosted = isLeaser(leaser);
    const reading = this.#clock ? readClock(this.#clock, this.causes) : null;
    const fields = { leaser: hosted ? null : argument(leaser), options: named, reading };
    this.handle = call("start", fields, this.causes);
    this.#cancelExit = atExit(() => this.#closeAtExit());
    if (hosted) this.#pump = new Pump(leaser, this);
    else if (this.#clock && current().name === "native") this.#keepClockFresh();
  }

  get hasAsyncLeaser(): boolean {
    return this.#pump?.isAsync ?? false;
  }

  /** Hands the core a reading of the injected clock, if there is one. */
  readClock(): void {
    if (!this.#clock) return;
    call("setClock", { handle: this.handle, reading: readClock(this.#clock, this.causes) });
  }

  stats(): Stats {
    this.readClock();
    return call("stats", { handle: this.handle });
  }

  runLeaser(): void {
    this.#pump?.run();
  }

  /** Attempts a synchronous call until it succeeds or throws. */
  complete(attempt: Attempt, firstTicket: number): void {
    let ticket = firstTicket;
    this.readClock();
    while (!attempt(ticket)) {
      ticket = this.park().ticket;
      this.readClock();
    }
  }

  /** Attempts an asynchronous call until it succeeds or throws. */
  async completeAsync(attempt: Attempt): Promise<void> {
    let ticket = ASYNC;
    this.readClock();
    while (!attempt(ticket)) {
      const parked = this.park();
      ticket = parked.ticket;
      if (parked.pauseMs !== null) await this.#pause(parked.pauseMs, true);
      this.readClock();
    }
  }

  /** Follows a stalled attempt: throws its error, or gives the ticket that resumes it. */
  park(): { ticket: number; pauseMs: number | null } {
    try {
      return call("park", { handle: this.handle }, this.causes);
    } finally {
      // Also after an error: `lease_expired` starts the attempt that a later call gains from.
      this.runLeaser();
    }
  }

  /** Follows a stalled attempt that will not be resumed: throws its error, if it had one. */
  giveUp(): void {
    try {
      call("giveUp", {}, this.causes);
    } finally {
      this.runLeaser();
    }
  }

  /** Ends every pause. */
  wake(): void {
    for (const sleeper of this.#sleepers) sleeper();
  }

  /** Seals at once, and resolves when the lease is released or the store has taken too long. */
  close(): Promise<void> {
    this.#closing ??= this.#release(true);
    return this.#closing;
  }

  /** Closes without keeping the process alive, and frees the handle. Nobody may use it again. */
  discard(): void {
    this.#closing ??= this.#release(false);
    void this.#closing.then(() => call("free", { handle: this.handle }));
  }

  async #release(awaited: boolean): Promise<void> {
    this.#seal();
    for (const ms of RELEASE_PAUSES_MS) {
      if (call("isReleased", { handle: this.handle })) break;
      await this.#pause(ms, awaited);
    }
    this.#endCallbacks();
  }

  /** No timer or promise runs any more, so this blocks on the renewal thread. */
  #closeAtExit(): void {
    this.#seal();
    call("close", { handle: this.handle });
    this.#endCallbacks();
  }

  #seal(): void {
    call("beginClose", { handle: this.handle });
    this.runLeaser();
    this.wake();
  }

  #endCallbacks(): void {
    this.#clock = undefined;
    this.#refresh.cancel();
    this.#pump?.stop();
    this.#cancelExit();
  }

  #keepClockFresh(): void {
    this.#refresh.set(CLOCK_REFRESH_MS, () => {
      this.#keepClockFresh();
      this.readClock();
    });
  }

  /** Only a pause that a caller awaits keeps the process alive. */
  #pause(ms: number, awaited: boolean): Promise<void> {
    return new Promise((resolve) => {
      const sleeper = (): void => {
        this.#sleepers.delete(sleeper);
        resolve();
      };
      this.#sleepers.add(sleeper);
      if (awaited) current().setTimeout(sleeper, Math.ceil(ms));
      else new Alarm().set(ms, sleeper);
    });
  }
}
