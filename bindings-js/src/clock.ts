import { argument, keepThrown } from "./arguments.js";
import { type Causes, call } from "./call.js";
import type { Handle } from "./handle.js";
import type { Reading } from "./protocol.js";
import { Timer } from "./timer.js";
import type { Clock } from "./types.js";

/** How stale the renewal thread's view of an injected clock may get. */
const REFRESH_MS = 50;

export function readClock(clock: Clock, causes: Causes): Reading {
  try {
    return { returned: argument(clock()) };
  } catch (error) {
    return { threw: keepThrown("clock", error, causes) };
  }
}

/** A generator's `clock` option. Rust cannot call it, so it is read before each call to the core. */
export class InjectedClock {
  readonly #causes: Causes;
  readonly #timer = new Timer();
  #clock: Clock | undefined;
  last: Reading;

  constructor(clock: Clock, causes: Causes) {
    this.#clock = clock;
    this.#causes = causes;
    this.last = readClock(clock, causes);
  }

  /** Hands the generator a new reading. */
  send(generator: Handle): void {
    if (!this.#clock) return;
    this.last = readClock(this.#clock, this.#causes);
    call("setClock", { handle: generator.number, reading: this.last });
  }

  /** For the addon's thread, which renews the lease between calls. */
  keepSending(generator: Handle): void {
    this.#timer.set(REFRESH_MS, () => {
      this.keepSending(generator);
      this.send(generator);
    });
  }

  /** After this the clock is never read again. */
  stop(): void {
    this.#clock = undefined;
    this.#timer.cancel();
  }
}
