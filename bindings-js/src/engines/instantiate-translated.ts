import { __wbg_set_wasm } from "#glue";

/** Translated memory moves when it grows, and old views go on showing the old copy. */
export const GROWTH_EMPTIES_VIEWS: boolean = false;

/** Runs the JavaScript that `wasm2js` made of the module. `require` defers that. */
export function instantiate(): WebAssembly.Memory {
  const instance = require("#translated").instantiate();
  __wbg_set_wasm(instance);
  return instance.memory;
}
