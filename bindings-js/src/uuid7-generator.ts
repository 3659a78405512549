import { soleOption, wrongType } from "./arguments.js";
import { type Causes, call } from "./call.js";
import { readClock } from "./clock.js";
import { Handle } from "./handle.js";
import { whenCollected } from "./lifetime.js";
import type { Clock } from "./types.js";
import { uuid7 } from "./uuids.js";

export interface Uuid7GeneratorOptions {
  clock?: Clock | undefined;
}

/** A sequence of UUIDv7s on a clock of your own. */
export class Uuid7Generator {
  /** The next UUIDv7, greater than the one before. */
  readonly next: () => string;

  constructor(options?: Uuid7GeneratorOptions) {
    const clock = soleOption(options, "clock");
    if (clock === undefined) this.next = uuid7;
    else if (typeof clock === "function") this.next = onClock(clock as Clock);
    else throw wrongType("`clock`", "a function", clock);
  }
}

function onClock(clock: Clock): () => string {
  const causes: Causes = {};
  const handle = new Handle((order) => call("newUuid7Generator", { order }));
  const next = (): string =>
    call("nextUuid7", { reading: readClock(clock, causes), handle: handle.number }, causes);
  whenCollected(next, () => handle.free());
  return next;
}
