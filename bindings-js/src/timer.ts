import { current } from "./engine.js";
import { afterRealTime, mayBeFake } from "./engines/fake-timers.js";

/** A longer delay overflows, and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** The core counts whole milliseconds, on another clock. */
const SLACK_MS = 10;

/**
 * One timer that can be set again and again. Only one that is awaited keeps a process alive, and
 * fires under fake timers that nobody advances.
 */
export class Timer {
  readonly #isAwaited: boolean;
  #clear: (() => void) | undefined;
  /** When it fires, if `setWithin` has set it. */
  #dueAt: number | undefined;

  constructor(isAwaited = false) {
    this.#isAwaited = isAwaited;
  }

  set(ms: number, action: () => void): void {
    this.cancel();
    const { setTimeout, clearTimeout } = current().timers();
    const fire = (): void => {
      if (this.#clear !== clear) return;
      this.cancel();
      action();
    };
    const delayMs = Math.min(Math.ceil(ms), LONGEST_DELAY_MS);
    const timer = setTimeout(fire, delayMs);
    const clear = (): void => clearTimeout(timer);
    this.#clear = clear;
    // In browsers and jsdom a timer is a plain number.
    if (!this.#isAwaited) (timer as { unref?(): void }).unref?.();
    else if (mayBeFake({ setTimeout, clearTimeout })) afterRealTime(delayMs, fire);
  }

  /**
   * As `set`, for an action that is always the same, but it keeps a timer that fires soon enough.
   * A stack overflow inside `setTimeout` can leave Node counting a timer that does not exist, and
   * the process then never ends.
   */
  setWithin(ms: number, action: () => void): void {
    const [now, at] = [performance.now(), this.#dueAt];
    if (at !== undefined && at > now && at <= now + ms + SLACK_MS) return;
    this.set(ms, action);
    this.#dueAt = now + ms;
  }

  cancel(): void {
    const clear = this.#clear;
    this.#dueAt = undefined;
    this.#clear = undefined;
    clear?.();
  }
}

/** The pauses of one generator's calls, which end early when the reason for them may be gone. */
export class Pauses {
  readonly #ends = new Set<() => void>();

  sleep(ms: number, isAwaited: boolean): Promise<void> {
    return new Promise((resolve) => {
      const timer = new Timer(isAwaited);
      const end = (): void => {
        timer.cancel();
        this.#ends.delete(end);
        resolve();
      };
      this.#ends.add(end);
      timer.set(ms, end);
    });
  }

  endAll(): void {
    for (const end of this.#ends) end();
  }
}
