import { current } from "./engine.js";
import { afterRealTime, mayBeFake } from "./engines/fake-timers.js";

/** A longer delay overflows, and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/**
 * One timer that can be set again and again. Only one that is awaited keeps a process alive, and
 * fires under fake timers that nobody advances.
 */
export class Timer {
  readonly #isAwaited: boolean;
  #clear: (() => void) | undefined;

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

  cancel(): void {
    const clear = this.#clear;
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
