// One generator or counter in the engine, from its start to its release: its clock, its leaser, its
// waits. Timers and the exit hook hold on to a session, so it must not refer to its owner.

import { Alarm } from "./alarm.js";
import {
  type Argument,
  argument,
  type Causes,
  call,
  optionEntries,
  type Parked,
  readClock,
  wellFormed,
} from "./bridge.js";
import { ASYNC, BLOCKING, current, TRY } from "./engine.js";
import { SnowmintError } from "./error.js";
import { Layout } from "./layout.js";
import { atExit } from "./lifetime.js";
import { isLeaser, Pump } from "./pump.js";
import type { Clock, Stats } from "./types.js";

/** How stale the renewal thread's view of an injected clock may get. */
const CLOCK_REFRESH_MS = 50;

/** The nth look at a release is followed by a pause of n ms, so these take 5 s in all. */
const LOOKS_AT_RELEASE = 100;

/** Tries a call with the ticket that starts or resumes it. Null means that it stalled. */
export type Attempt<T> = (ticket: number) => T | null;

export class Session {
  readonly handle: number;
  readonly causes: Causes;
  readonly #refresh = new Alarm();
  readonly #sleepers = new Set<() => void>();
  #pump: Pump | undefined;
  #cancelExit: (() => void) | undefined;
  #clock: Clock | undefined;
  #closing: Promise<void> | undefined;

  static ofGenerator(leaser: unknown, options: unknown): Session {
    const entries = optionEntries(options);
    const clockEntry = entries.find(([name, it]) => name === "clock" && typeof it === "function");
    const clock = clockEntry?.[1] as Clock | undefined;
    const causes: Causes = {};
    const hosted = isLeaser(leaser);
    const fields = {
      leaser: hosted ? null : argument(leaser),
      options: entries.filter((entry) => entry !== clockEntry).map(describeOption),
      reading: clock ? readClock(clock, causes) : null,
    };
    const handle = call("startGenerator", fields, causes);
    const needsFetch = call("needsFetch", { handle });
    if (needsFetch && typeof fetch !== "function") {
      call("free", { handle });
      throw noFetchError();
    }
    const session = new Session(handle, causes);
    session.#clock = clock;
    session.#cancelExit = atExit(() => session.#closeAtExit());
    if (hosted || needsFetch) session.#pump = new Pump(hosted ? leaser : null, session);
    if (session.#hasThread && clock) session.#keepClockFresh();
    return session;
  }

  /** A counter has nothing to give back, so it needs no exit hook. */
  static ofCounter(store: unknown, name: unknown, options: unknown): Session {
    const described = optionEntries(options).map(describeOption);
    const fields = { store: argument(store), name: argument(name), options: described };
    return new Session(call("startCounter", fields), {});
  }

  private constructor(handle: number, causes: Causes) {
    this.handle = handle;
    this.causes = causes;
  }

  /** Whether the addon's thread, which cannot call JavaScript, may be the one to ask the store. */
  get #hasThread(): boolean {
    return !this.#pump && current().name === "native";
  }

  /** Waits for the first lease or block. After a failure the session is gone. */
  async open(): Promise<void> {
    // What a string leaser waits for under fake timers is a moment, which would never pass.
    const manner = !this.#pump && current().hasFakeTimers() ? BLOCKING : ASYNC;
    try {
      await this.completeAsync((ticket) => this.#attemptOpen(ticket), manner);
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  openSync(): void {
    try {
      this.complete((ticket) => {
        // At each attempt, since a plain function shows only by its result that it is one.
        if (this.#pump?.isAsync) throw asyncLeaserError();
        return this.#attemptOpen(ticket);
      }, BLOCKING);
    } catch (error) {
      this.discard();
      throw error;
    }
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

  /** Attempts a synchronous call until it succeeds or throws. */
  complete<T>(attempt: Attempt<T>, manner: number): T {
    this.readClock();
    return attempt(manner) ?? this.resume(attempt);
  }

  /** The rest of `complete`, after an attempt that stalled. */
  resume<T>(attempt: Attempt<T>): T {
    // Only a `TRY` is ever given up.
    return this.#retry(attempt) as T;
  }

  /** Like `complete`, but null where that would pause. A leaser's call that is due is made. */
  completeAtOnce<T>(attempt: Attempt<T>): T | null {
    this.readClock();
    return attempt(TRY) ?? this.#retry(attempt);
  }

  /** Attempts an asynchronous call until it succeeds or throws. */
  async completeAsync<T>(attempt: Attempt<T>, manner = ASYNC): Promise<T> {
    for (let ticket = manner, look = 1; ; look++) {
      this.readClock();
      const result = attempt(ticket);
      if (result !== null) return result;
      const parked = this.#park() as Parked;
      ticket = parked.ticket;
      if (parked.pauseMs === null) continue;
      // The thread cannot end a pause when the lease arrives, so the first looks come early.
      await this.#pause(this.#hasThread ? Math.min(parked.pauseMs, look) : parked.pauseMs, true);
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

  #attemptOpen(ticket: number): true | null {
    return call("open", { handle: this.handle, ticket }) || null;
  }

  #retry<T>(attempt: Attempt<T>): T | null {
    for (let parked = this.#park(); parked; parked = this.#park()) {
      this.readClock();
      const result = attempt(parked.ticket);
      if (result !== null) return result;
    }
    return null;
  }

  /** Follows a stalled attempt: throws its error, or says how to resume it. */
  #park(): Parked | null {
    try {
      return call("park", { handle: this.handle }, this.causes);
    } finally {
      // Also after an error: `lease_expired` starts the attempt that a later call gains from.
      this.#pump?.run();
    }
  }

  async #release(awaited: boolean): Promise<void> {
    this.#seal();
    for (let look = 1; look <= LOOKS_AT_RELEASE; look++) {
      if (call("isReleased", { handle: this.handle })) break;
      await this.#pause(look, awaited);
    }
    this.#endCallbacks();
  }

  /** No timer or promise runs any more, so this blocks on the renewal thread. */
  #closeAtExit(): void {
    // Such a release could only be left half done.
    if (this.#pump?.isAsync) this.#pump.stop();
    this.#seal();
    call("close", { handle: this.handle });
    this.#endCallbacks();
  }

  #seal(): void {
    call("beginClose", { handle: this.handle });
    this.#pump?.run();
    this.wake();
  }

  #endCallbacks(): void {
    this.#clock = undefined;
    this.#refresh.cancel();
    this.#pump?.stop();
    this.#cancelExit?.();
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
      const alarm = new Alarm({ isAwaited: awaited });
      const sleeper = (): void => {
        alarm.cancel();
        this.#sleepers.delete(sleeper);
        resolve();
      };
      this.#sleepers.add(sleeper);
      alarm.set(ms, sleeper);
    });
  }
}

function describeOption([name, value]: [string, unknown]): [string, Argument] {
  return [wellFormed(name), argument(value instanceof Layout ? String(value) : value)];
}

function noFetchError(): SnowmintError {
  return new SnowmintError(
    "unsupported",
    "the wasm engine reaches a node through `fetch`, which this runtime lacks; provide that global",
  );
}

function asyncLeaserError(): SnowmintError {
  return new SnowmintError(
    "unsupported",
    "`openSync` cannot wait for an asynchronous leaser; use `await Snowflake.open(leaser)`",
  );
}
