import { initSync } from "#glue";
import module from "#wasm";

export const GROWTH_EMPTIES_VIEWS: boolean = true;

/** Edge runtimes compile nothing from bytes, but hand over the modules that are imported statically. */
export function instantiate(): WebAssembly.Memory {
  return initSync({ module }).memory;
}
