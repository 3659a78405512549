// Polls one generator of either kind, from its open to its close, and waits in between. Timers and
// the exit hook hold on to a poller, so it must not refer to the object that the user holds.

import { type Causes, call } from "./call.js";
import type { InjectedClock } from "./clock.js";
import { current } from "./engine.js";
import type { Instance } from "./engines/interface.js";
import { SnowmintError } from "./error.js";
import type { FixedWorker } from "./fixed.js";
import type { GeneratorState } from "./generator-state.js";
import type { Handle } from "./handle.js";
import type { LeaserRunner } from "./leaser-runner.js";
import { atExit } from "./lifetime.js";
import { flushLogs } from "./logger.js";
import { NEW_CLOCK_ONLY_WAITER, NEW_WAITER, type Wait } from "./protocol.js";
import type { Pauses } from "./timer.js";
import type { Stats } from "./types.js";

/** One try, which never waits. Null means that it gave nothing. */
export type Poll<T> = (waiter: number) => T | null;

/** A call's saved waiter, the instance in which that number holds, and the timer to set first. */
type Paused = { waiter: number; instance: Instance; timerMs: number | null };

export class Poller {
  readonly #handle: Handle;
  readonly #causes: Causes;
  readonly #pauses: Pauses;
  readonly #clock: InjectedClock | undefined;
  readonly #leaser: LeaserRunner | undefined;
  readonly #fixed: FixedWorker | undefined;
  #unclaimed: FixedWorker | undefined;
  #cancelExit: (() => void) | undefined;
  #closing: Promise<void> | undefined;
  isClosed = false;

  constructor(generator: GeneratorState, leaser?: LeaserRunner, fixed?: FixedWorker) {
    this.#handle = generator.handle;
    this.#causes = generator.causes;
    this.#pauses = generator.pauses;
    this.#clock = generator.clock;
    this.#leaser = leaser;
    this.#fixed = fixed;
    this.#unclaimed = fixed;
  }

  /** The handle for a poll that may lease. A `fixed:` worker is claimed before the first. */
  claimedHandle(): number {
    if (this.#unclaimed !== undefined) {
      this.#unclaimed.claim(this.#handle.number);
      this.#unclaimed = undefined;
    }
    return this.#handle.number;
  }

  /** The waiter of a synchronous call. While that blocks, no asynchronous leaser can answer. */
  syncWaiter(): number {
    return this.#leaser?.isAsync ? NEW_CLOCK_ONLY_WAITER : NEW_WAITER;
  }

  /** Hands the core a reading of the injected clock, if there is one. */
  beforePoll(): void {
    this.#clock?.send(this.#handle);
  }

  /** Polls until there is a result or an error, and blocks in between. */
  block<T>(poll: Poll<T>): T {
    this.beforePoll();
    return poll(this.syncWaiter()) ?? this.keepBlocking(poll);
  }

  /** The rest of `block`, after a poll that gave nothing. */
  keepBlocking<T>(poll: Poll<T>): T {
    return this.#pollAgain(poll, "block", () => this.syncWaiter()) as T;
  }

  /** Like `block`, but null where that would pause. A leaser's call that is due is made. */
  orGiveUp<T>(poll: Poll<T>): T | null {
    this.beforePoll();
    return poll(NEW_WAITER) ?? this.#pollAgain(poll, "giveUp", () => NEW_WAITER);
  }

  /** Like `block`, but it sleeps on timers. */
  async onTimers<T>(poll: Poll<T>): Promise<T> {
    for (let paused: Paused | undefined, polls = 1; ; polls++) {
      this.beforePoll();
      const result = poll(paused && !paused.instance.hasTrapped ? paused.waiter : NEW_WAITER);
      if (result !== null) return result;
      paused = this.#wait({ timer: polls }) as Paused;
      if (paused.timerMs !== null) await this.#pauses.sleep(paused.timerMs, true);
    }
  }

  /** Waits for the first lease or block. After a failure the generator is gone. */
  async open(): Promise<this> {
    try {
      return await this.onTimers((waiter) => this.#pollOpen(waiter));
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  openSync(): this {
    try {
      return this.block((waiter) => {
        // At each poll, since a plain function shows only by its result that it is asynchronous.
        if (!this.#leaser?.isAsync) return this.#pollOpen(waiter);
        throw new SnowmintError(
          "unsupported",
          "`openSync` cannot wait for an asynchronous leaser or for `fetch`; use " +
            "`await Snowflake.open(leaser)` or `await Blocks.open(url, name)`",
        );
      });
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  layoutSpec(): string {
    return call("layoutOf", { handle: this.#handle.number });
  }

  stats(): Stats {
    this.beforePoll();
    return call("stats", { handle: this.#handle.number });
  }

  /** Ends minting at once, and resolves when the lease is released or the store has taken too long. */
  close(isAwaited = true): Promise<void> {
    this.#closing ??= this.#close(isAwaited);
    return this.#closing;
  }

  /** Closes without keeping the process alive, and frees the handle. Nobody may use it again. */
  discard(): void {
    void this.close(false).then(() => this.#handle.free());
  }

  /** No timer or promise runs at the exit, so that close blocks on the renewal thread. */
  closeAtExit(): void {
    this.#cancelExit = atExit(() => {
      // Such a release could only be left half done.
      if (this.#leaser?.isAsync) this.#leaser.stop();
      this.#beginClose();
      call("close", { handle: this.#handle.number });
      this.#endClose();
    });
  }

  #pollOpen(waiter: number): this | null {
    const handle = this.#fixed?.isLazy ? this.#handle.number : this.claimedHandle();
    return call("pollOpen", { handle, waiter }) ? this : null;
  }

  #pollAgain<T>(poll: Poll<T>, how: Wait, newWaiter: () => number): T | null {
    for (let kind = newWaiter(), paused = this.#wait(how); paused; paused = this.#wait(how)) {
      this.beforePoll();
      // The kind of waiter changes when a leaser's plain function turns out to return a promise.
      const startsAgain = paused.instance.hasTrapped || kind !== newWaiter();
      kind = newWaiter();
      const result = poll(startsAgain ? kind : paused.waiter);
      if (result !== null) return result;
    }
    return null;
  }

  /** Follows a poll that gave nothing: throws its error, or says how to go on. */
  #wait(how: Wait): Paused | null {
    try {
      const paused = call("wait", { handle: this.#handle.number, how }, this.#causes);
      return paused && { ...paused, instance: current().instance() };
    } finally {
      // Also after an error: `lease_expired` starts the attempt that a later call gains from.
      this.#leaser?.run();
    }
  }

  async #close(isAwaited: boolean): Promise<void> {
    this.#beginClose();
    for (let polls = 1; ; polls++) {
      const ms = call("pollClose", { handle: this.#handle.number, polls });
      if (ms === null) return this.#endClose();
      await this.#pauses.sleep(ms, isAwaited);
    }
  }

  #beginClose(): void {
    this.isClosed = true;
    const lastId = call("beginClose", { handle: this.#handle.number });
    this.#unclaimed = undefined;
    this.#fixed?.release(lastId);
    this.#leaser?.run();
    this.#pauses.endAll();
  }

  #endClose(): void {
    this.#clock?.stop();
    this.#leaser?.stop();
    this.#cancelExit?.();
    flushLogs();
  }
}
