import { type Causes, call, optionEntries, readClock, wrongType } from "./bridge.js";
import { SnowmintError } from "./error.js";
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
    for (const [name, value] of optionEntries(options)) {
      if (name !== "clock") {
        throw new SnowmintError(
          "invalid_argument",
          `unknown option \`${name}\`; the only one is \`clock\``,
        );
      }
      if (typeof value !== "function") throw wrongType("`clock`", "a function", value);
    }
    this.next = options?.clock ? onClock(options.clock) : uuid7;
  }
}

function onClock(clock: Clock): () => string {
  const causes: Causes = {};
  const handle = call("newUuid7Generator", {});
  const next = (): string =>
    call("nextUuid7", { handle, reading: readClock(clock, causes) }, causes);
  whenCollected(next, () => call("freeUuid7Generator", { handle }));
  return next;
}
