// Warnings about how the package is called. `snowmint/uuid` has this file too, but no logger.

import { nodeProcess } from "./runtime.js";

let sink: ((message: string) => void) | undefined;
let hasWarned = false;

export function sendWarningsTo(warn: typeof sink): void {
  sink = warn;
}

/**
 * Warns, once, if `uuid7` was given a time, as other libraries take one. It takes any other
 * argument in silence, because `Array.from`, `map` and ORMs pass their own to a callback.
 */
export function checkUuid7Arguments(first: unknown, second: unknown): void {
  if (hasWarned || typeof second === "number") return;
  const { msecs, getTime } = Object(first);
  if (msecs === undefined && getTime === undefined) return;
  hasWarned = true;
  const message =
    'uuid7() ignores the time that it was given, and uses the present; call uuid7At(time) from "snowmint"';
  const process = nodeProcess();
  if (sink) sink(message);
  else if (process?.emitWarning) process.emitWarning(message, "SnowmintWarning");
  else console.warn(`snowmint: ${message}`);
}
