// Clean-up when an object is collected and when the process ends. Both are set up on first use,
// and only where the runtime has them.

import { nodeProcess } from "./runtime.js";

let collected: FinalizationRegistry<() => void> | undefined;

/** `cleanUp` must not refer to `owner`, or that is never collected. */
export function whenCollected(owner: object, cleanUp: () => void): void {
  if (typeof FinalizationRegistry !== "function") return;
  collected ??= new FinalizationRegistry((action) => action());
  collected.register(owner, cleanUp);
}

const exitActions = new Set<() => void>();

function runExitActions(): void {
  for (const action of exitActions) action();
}

/** Runs `action` at the normal end of a process or worker thread. Returns what cancels that. */
export function atExit(action: () => void): () => void {
  const process = nodeProcess();
  // One listener for all, since Node warns of a leak at the eleventh.
  if (exitActions.size === 0) process?.on?.("exit", runExitActions);
  exitActions.add(action);
  return () => {
    exitActions.delete(action);
    if (exitActions.size === 0) process?.off?.("exit", runExitActions);
  };
}
