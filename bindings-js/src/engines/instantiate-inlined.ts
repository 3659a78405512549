import { initSync } from "#glue";
import { isStackOverflow, SnowmintError } from "../error.js";

export const GROWTH_EMPTIES_VIEWS: boolean = true;

let compiled: WebAssembly.Module | undefined;

/** Compiles the bytes that the build put into this file. `require` defers their decoding. */
export function instantiate(): WebAssembly.Memory {
  try {
    compiled ??= new WebAssembly.Module(require("#wasm"));
    return initSync({ module: compiled }).memory;
  } catch (cause) {
    if (isStackOverflow(cause)) throw cause;
    const remedy =
      "under a Content-Security-Policy, add 'wasm-unsafe-eval' to script-src, or take UUIDs " +
      'from "snowmint/uuid/js", which needs no WebAssembly';
    throw new SnowmintError("unsupported", `WebAssembly cannot run here (${cause}); ${remedy}`, {
      cause,
    });
  }
}
