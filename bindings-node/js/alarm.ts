/** A longer delay overflows, and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** One timer that can be set again and again, and that keeps no process alive. */
export class Alarm {
  #timer: ReturnType<typeof setTimeout> | undefined;

  set(ms: number, action: () => void): void {
    this.cancel();
    this.#timer = setTimeout(action, Math.min(Math.ceil(ms), LONGEST_DELAY_MS));
    // In browsers and jsdom a timer is a plain number.
    (this.#timer as { unref?(): void }).unref?.();
  }

  cancel(): void {
    if (this.#timer !== undefined) clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
