// The WebAssembly engine, over `bindings-wasm/src/lib.rs`.

import { call, fill, next } from "#glue";
import type { Engine } from "../engine.js";
import { fromUtf16, toUtf16 } from "./utf16.js";
import { loadUuids, trapped } from "./wasm-uuids.js";

export function load(): Engine {
  return {
    ...loadUuids(),
    name: "wasm",
    call(request) {
      try {
        return fromUtf16(call(toUtf16(request)));
      } catch (error) {
        throw trapped(error);
      }
    },
    next(handle, ticket) {
      try {
        const id = next(handle, ticket);
        return id < 0n ? null : id;
      } catch (error) {
        throw trapped(error);
      }
    },
    fill(handle, ticket, out) {
      try {
        return fill(handle, ticket, out);
      } catch (error) {
        throw trapped(error);
      }
    },
    timers: globalThis,
    // The marks of Jest's, Vitest's and Sinon's fakes, and of Jest's legacy ones.
    hasFakeTimers: () => "clock" in setTimeout || "_isMockFunction" in setTimeout,
  };
}
