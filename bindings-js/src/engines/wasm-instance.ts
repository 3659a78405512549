// The running instance of a WebAssembly module.
//
// A trap or a stack overflow stops Rust between any two instructions, with a lock held or the heap
// half changed. Such an instance never runs again. Its memory can still be read, so a new one
// continues after the last IDs that it shows.

import { uuid7_order } from "#glue";
import { instantiate } from "#instantiate";
import { isStackOverflow, SnowmintError } from "../error.js";
import type { Instance } from "./interface.js";

export interface WasmInstance extends Instance {
  readonly memory: WebAssembly.Memory;
  /** Where `bindings-wasm/src/uuid.rs` leaves a UUID, once that is known. */
  uuid: Uint8Array<ArrayBuffer>;
}

let instance: WasmInstance | undefined;

/**
 * Whoever calls into it must set `hasTrapped` first thing in a `catch`, and by an assignment:
 * there may be no stack left for a call.
 */
export function running(): WasmInstance {
  return instance === undefined || instance.hasTrapped ? replace() : instance;
}

/** The stack may overflow in here too, so `instance` changes last. */
function replace(): WasmInstance {
  const memory = instantiate();
  const order = (of: WebAssembly.Memory) => new Uint8Array(of.buffer, uuid7_order(), 8);
  if (instance) order(memory).set(order(instance.memory));
  instance = { memory, hasTrapped: false, uuid: new Uint8Array() };
  return instance;
}

/** The error for what a call threw. A panic is a trap, and a stack overflow the caller's own. */
export function trapped(cause: unknown): unknown {
  if (isStackOverflow(cause)) return cause;
  const message = `the WebAssembly engine failed (${cause}); this is a bug in snowmint, so please report it`;
  return new SnowmintError("internal", message, { cause });
}
