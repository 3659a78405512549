// One generator or counter in the engine, from its start to its release: its clock, its leaser, its
// waits. Timers and the exit hook hold on to a session, so it must not refer to its owner.

import { Alarm } from "./alarm.js";
import {
  type Argument,
  argument,
  type Causes,
  call,
  type GeneratorArguments,
  optionEntries,
  type Parked,
  readClock,
  wellFormed,
} from "./bridge.js";
import { ASYNC, BLOCKING, BRIEF, current, type Instance, TRY } from "./engine.js";
import { SnowmintError } from "./error.js";
import { FixedWorker } from "./fixed.js";
import { type Created, Handle } from "./handle.js";
import { Layout } from "./layout.js";
import { atExit } from "./lifetime.js";
import { flushLogs, openInbox } from "./logger.js";
import { isLeaser, Pump } from "./pump.js";
import type { Clock, Stats } from "./types.js";

/** How stale the renewal thread's view of an injected clock may get. */
const CLOCK_REFRESH_MS = 50;

/** The nth look at a release is followed by a pause of n ms, so these take 5 s in all. */
const LOOKS_AT_RELEASE = 100;

/** Tries a call with the ticket that starts or resumes it. Null means that it stalled. */
export type Attempt<T> = (ticket: number) => T | null;

/** A parked call, and the instance in which its ticket holds. */
type Stall = Parked & { instance: Instance };

export class Session {
  readonly causes: Causes;
  readonly #handle: Handle;
  readonly #refresh = new Alarm();
  readonly #sleepers = new Set<() => void>();
  #pump: Pump | undefined;
  #fixed: FixedWorker | undefined;
  /** With the latest reading of the clock, to start the generator again after a trap. */
  #arguments: GeneratorArguments | undefined;
  #isSealed = false;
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
    openInbox();
    const started = call("startGenerator", { ...fields, predecessor: null }, causes);
    const { needsFetch, fixedKey, leaserTimeoutMs } = started;
    if (needsFetch && typeof fetch !== "function") {
      call("free", { handle: started.handle });
      throw noFetchError();
    }
    const session = new Session(started, causes);
    session.#arguments = fields;
    session.#clock = clock;
    session.#cancelExit = atExit(() => session.#closeAtExit());
    if (fixedKey !== null) session.#fixed = new FixedWorker(fixedKey);
    if (hosted || needsFetch) {
      session.#pump = new Pump(hosted ? leaser : null, leaserTimeoutMs, session);
    }
    if (session.#hasThread && clock) session.#keepClockFresh();
    return session;
  }

  /** A counter has nothing to give back, so it needs no exit hook. */
  static ofCounter(store: unknown, name: unknown, options: unknown): Session {
    const described = optionEntries(options).map(describeOption);
    const fields = { store: argument(store), name: argument(name), options: described };
    return new Session({ handle: call("startCounter", fields) }, {});
  }

  private constructor(started: Created, causes: Causes) {
    this.#handle = new Handle((lastId) => this.#startAgain(lastId), started);
    this.causes = causes;
  }

  get handle(): number {
    return this.#handle.number;
  }

  /** How a synchronous call waits. While it blocks, no asynchronous leaser can answer. */
  get manner(): number {
    return this.#pump?.isAsync ? BRIEF : BLOCKING;
  }

  /** Whether the addon's thread, which cannot call JavaScript, may be the one to ask the store. */
  get #hasThread(): boolean {
    return !this.#pump && current().name === "native";
  }

  /** Waits for the first lease or block. After a failure the session is gone. */
  async open(): Promise<void> {
    try {
      await this.completeAsync((ticket) => this.#attemptOpen(ticket));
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
      });
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  /** Hands the core a reading of the injected clock, if there is one. */
  readClock(): void {
    if (!this.#clock) return;
    const reading = readClock(this.#clock, this.causes);
    if (this.#arguments) this.#arguments.reading = reading;
    call("setClock", { handle: this.handle, reading });
  }

  stats(): Stats {
    this.readClock();
    return call("stats", { handle: this.handle });
  }

  /** Attempts a synchronous call until it succeeds or throws. */
  complete<T>(attempt: Attempt<T>): T {
    this.readClock();
    return attempt(this.manner) ?? this.resume(attempt);
  }

  /** The rest of `complete`, after an attempt that stalled. */
  resume<T>(attempt: Attempt<T>): T {
    // Only a `TRY` is ever given up.
    return this.#retry(attempt, () => this.manner) as T;
  }

  /** Like `complete`, but null where that would pause. A leaser's call that is due is made. */
  completeAtOnce<T>(attempt: Attempt<T>): T | null {
    this.readClock();
    return attempt(TRY) ?? this.#retry(attempt, () => TRY);
  }

  /** Attempts an asynchronous call until it succeeds or throws. */
  async completeAsync<T>(attempt: Attempt<T>): Promise<T> {
    for (let parked: Stall | undefined, look = 1; ; look++) {
      this.readClock();
      const result = attempt(parked && !parked.instance.hasTrapped ? parked.ticket : ASYNC);
      if (result !== null) return result;
      parked = this.#park() as Stall;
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
    void this.#closing.then(() => this.#handle.free((handle) => call("free", { handle })));
  }

  #attemptOpen(ticket: number): true | null {
    return call("open", { handle: this.handle, ticket }) || null;
  }

  /** Only the wasm engine traps, and it has no counters. */
  #startAgain(lastId: string | null): Created {
    openInbox();
    const predecessor = {
      lastId: lastId as string,
      lease: this.#pump?.held ?? "nothing",
      isClosed: this.#isSealed,
    };
    const fields = this.#arguments as GeneratorArguments;
    return call("startGenerator", { ...fields, predecessor }, this.causes);
  }

  #retry<T>(attempt: Attempt<T>, manner: () => number): T | null {
    for (let last = manner(), parked = this.#park(); parked; parked = this.#park()) {
      this.readClock();
      // The manner changes when a leaser's plain function turns out to return a promise.
      const startsAgain = parked.instance.hasTrapped || last !== manner();
      last = manner();
      const result = attempt(startsAgain ? last : parked.ticket);
      if (result !== null) return result;
    }
    return null;
  }

  /** Follows a stalled attempt: throws its error, or says how to resume it. */
  #park(): Stall | null {
    try {
      const parked = call("park", { handle: this.handle }, this.causes);
      if (parked?.needsClaim) this.#fixed?.claim(this.handle);
      return parked && { ...parked, instance: current().instance() };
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
    this.#isSealed = true;
    const lastId = call("beginClose", { handle: this.handle });
    this.#fixed?.release(lastId);
    this.#pump?.run();
    this.wake();
  }

  #endCallbacks(): void {
    this.#clock = undefined;
    this.#refresh.cancel();
    this.#pump?.stop();
    this.#cancelExit?.();
    flushLogs();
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
