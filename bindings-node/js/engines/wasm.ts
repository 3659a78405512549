// The WebAssembly engine, over `bindings-wasm/src/lib.rs`.

import { call, decimal_page, decode, fill, mailbox, next, uuid7_page } from "#glue";
import { instantiate } from "#instantiate";
import type { Engine } from "../engine.js";
import { overMailbox } from "./mailbox.js";
import { fromAscii, fromUtf16, toUtf16 } from "./text.js";
import { trapped, uuidsIn } from "./wasm-uuids.js";

function guarded<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw trapped(error);
  }
}

export function load(): Engine {
  const memory = instantiate();
  return {
    ...uuidsIn(memory),
    ...overMailbox({
      locate: () => [memory.buffer, mailbox()],
      next() {
        try {
          next();
        } catch (error) {
          throw trapped(error);
        }
      },
      decode: () => guarded(decode),
    }),
    name: "wasm",
    call: (request) => guarded(() => fromUtf16(call(toUtf16(request)))),
    fill: (handle, ticket, out) => guarded(() => fill(handle, ticket, out)),
    uuid7Page: (count) => guarded(() => fromAscii(uuid7_page(count))),
    decimalPage: (ids) => guarded(() => fromAscii(decimal_page(ids))),
    timers: globalThis,
    // The marks of Jest's, Vitest's and Sinon's fakes, and of Jest's legacy ones.
    hasFakeTimers: () => "clock" in setTimeout || "_isMockFunction" in setTimeout,
  };
}
