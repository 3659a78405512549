import { initSync } from "#glue";
import { SnowmintError } from "../error.js";

export const GROWTH_EMPTIES_VIEWS: boolean = true;

/** Compiles the bytes that the build put into this file. `require` defers their decoding. */
export function instantiate(): WebAssembly.Memory {
  try {
    return initSync({ module: new WebAssembly.Module(require("#wasm")) }).memory;
  } catch (cause) {
    const remedy =
      "under a Content-Security-Policy, add 'wasm-unsafe-eval' to script-src, or take UUIDs " +
      'from "snowmint/uuid/js", which needs no WebAssembly';
    throw new SnowmintError("unsupported", `WebAssembly cannot run here (${cause}); ${remedy}`, {
      cause,
    });
  }
}
