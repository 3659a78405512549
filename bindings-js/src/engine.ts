// The build chooses `#engine` for each runtime.

import { load } from "#engine";
import type { Engine } from "./engines/interface.js";

let loaded: Engine | undefined;

/** @internal Loads the engine on first use, so that importing does nothing. */
export function current(): Engine {
  loaded ??= load();
  return loaded;
}

/** Which engine mints: Node's addon, or WebAssembly. */
export function engine(): "native" | "wasm" {
  return current().name;
}
