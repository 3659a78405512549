import { initSync } from "#glue";
import module from "#wasm";

export const GROWTH_EMPTIES_VIEWS: boolean = true;

/** workerd compiles nothing from bytes, but hands over the modules that are imported statically. */
export function instantiate(): WebAssembly.Memory {
  return initSync({ module }).memory;
}
