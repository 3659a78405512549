// Hands the lines that `bridge/src/logs.rs` keeps to the user's logger.

import { wrongType } from "./arguments.js";
import { call } from "./call.js";
import { current } from "./engine.js";
import { Handle } from "./handle.js";
import { atExit } from "./lifetime.js";
import type { LogLevel } from "./types.js";
import { sendWarningsTo } from "./warnings.js";

export type Logger = (level: LogLevel, message: string) => void;

let logger: Logger | undefined;
let queue: Handle | undefined;
let cancelExit: (() => void) | undefined;

/**
 * Sends what snowmint logs to `log`, such as a lost lease or a failed renewal. With null, only
 * errors are written to standard error, as at the start.
 */
export function setLogger(log: Logger | null): void {
  if (log != null && typeof log !== "function") throw wrongType("the logger", "a function", log);
  flushLogs(false);
  logger = log ?? undefined;
  sendWarningsTo(logger && ((message) => write("warn", message)));
  cancelExit?.();
  cancelExit = logger && atExit(flushLogs);
  flushLogs();
}

/** @internal Has the running instance keep its lines, if there is a logger. */
export function openLogQueue(): number | undefined {
  if (!logger) return undefined;
  queue ??= new Handle(() => ({ handle: current().openLogQueue(() => flushLogs()) }));
  return queue.number;
}

/** @internal */
export function flushLogs(wantsMore = true): void {
  const number = openLogQueue();
  if (number === undefined) return;
  for (const line of call("takeLogs", { queue: number, wantsMore })) write(...line);
}

function write(level: LogLevel, message: string): void {
  try {
    logger?.(level, message);
  } catch (error) {
    // No call of the user's is there to throw from, and minting must go on.
    console.error(`snowmint: the logger threw on "${message}"`, error);
  }
}
