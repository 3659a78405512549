import { current } from "./engine.js";

/** A longer delay overflows, and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** One timer that can be set again and again. It keeps a process alive only if it is awaited. */
export class Alarm {
  readonly #isAwaited: boolean;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor({ isAwaited = false } = {}) {
    this.#isAwaited = isAwaited;
  }

  set(ms: number, action: () => void): void {
    this.cancel();
    this.#timer = current().timers.setTimeout(action, Math.min(Math.ceil(ms), LONGEST_DELAY_MS));
    // In browsers and jsdom a timer is a plain number.
    if (!this.#isAwaited) (this.#timer as { unref?(): void }).unref?.();
  }

  cancel(): void {
    if (this.#timer !== undefined) current().timers.clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
