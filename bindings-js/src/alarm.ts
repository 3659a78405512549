import { current } from "./engine.js";
import { afterRealTime, mayBeFake } from "./timers.js";

/** A longer delay overflows, and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/**
 * One timer that can be set again and again. Only one that is awaited keeps a process alive, and
 * fires under fake timers that nobody advances.
 */
export class Alarm {
  readonly #isAwaited: boolean;
  #clear: (() => void) | undefined;

  constructor({ isAwaited = false } = {}) {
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
