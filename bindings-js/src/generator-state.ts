import type { Causes } from "./call.js";
import type { InjectedClock } from "./clock.js";
import type { Handle } from "./handle.js";
import type { Pauses } from "./timer.js";

/** A generator in the engine, and what JavaScript keeps for it. */
export interface GeneratorState {
  handle: Handle;
  causes: Causes;
  pauses: Pauses;
  clock: InjectedClock | undefined;
}
