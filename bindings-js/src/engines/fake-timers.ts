// What a wait needs under a test's fake timers, which may never fire.

import { nodeProcess } from "../runtime.js";

export type Timers = Pick<typeof globalThis, "setTimeout" | "clearTimeout">;

/** Fakes have another name, or Sinon's mark. Taking a real one for a fake is harmless. */
export function mayBeFake({ setTimeout }: Timers): boolean {
  return setTimeout.name !== "setTimeout" || "clock" in setTimeout;
}

interface Globals {
  Atomics?: {
    waitAsync?(array: Int32Array, index: number, value: number, ms: number): { value: unknown };
  };
  SharedArrayBuffer?: SharedArrayBufferConstructor;
  MessageChannel?: new () => { port1: { ref?(): void; close(): void } };
}

/** Calls `action` after `ms` of real time, by means that fake timers leave alone. */
export function afterRealTime(ms: number, action: () => void): void {
  const globals = globalThis as Globals;
  if (globals.Atomics?.waitAsync && globals.SharedArrayBuffer) {
    const neverWoken = new Int32Array(new globals.SharedArrayBuffer(4));
    const { value } = globals.Atomics.waitAsync(neverWoken, 0, 0, ms);
    // Node would exit during that wait, but not while a port is referenced.
    const Channel = nodeProcess() && globals.MessageChannel;
    const port = Channel && new Channel().port1;
    port?.ref?.();
    void Promise.resolve(value).then(() => {
      port?.close();
      action();
    });
  } else {
    // A page has no shared memory, unless it is isolated.
    globalThis.AbortSignal?.timeout?.(ms).addEventListener("abort", action);
  }
}
