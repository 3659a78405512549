// The WebAssembly engine, over `bindings-wasm/src/lib.rs`.

import { call, decimal_page, decode, fill, mailbox, next, open_inbox, uuid7_page } from "#glue";
import type { Engine } from "../engine.js";
import { overMailbox } from "./mailbox.js";
import { fromAscii, fromUtf16, toUtf16 } from "./text.js";
import { running, trapped } from "./wasm-instance.js";
import { uuid4, uuid7, uuid7Bytes } from "./wasm-uuids.js";

function guarded<T>(action: () => T): T {
  const instance = running();
  try {
    return action();
  } catch (error) {
    instance.hasTrapped = true;
    throw trapped(error);
  }
}

export function load(): Engine {
  // The mailbox is used only with a handle, and each handle has come by `instance`.
  let instance = running();
  const { look, ...quickCalls } = overMailbox({
    locate: () => [running().memory.buffer, mailbox()],
    next() {
      try {
        next();
      } catch (error) {
        instance.hasTrapped = true;
        throw trapped(error);
      }
    },
    decode: () => guarded(decode),
  });
  return {
    ...quickCalls,
    name: "wasm",
    instance() {
      if (instance.hasTrapped) look();
      instance = running();
      return instance;
    },
    uuid7,
    uuid4,
    uuid7Bytes,
    call: (request) => guarded(() => fromUtf16(call(toUtf16(request)))),
    fill: (handle, ticket, out) => guarded(() => fill(handle, ticket, out)),
    uuid7Page: (count) => guarded(() => fromAscii(uuid7_page(count))),
    decimalPage: (ids) => guarded(() => fromAscii(decimal_page(ids))),
    // Later, since the module is in the middle of a call.
    openInbox: (notify) => guarded(() => open_inbox(() => void Promise.resolve().then(notify))),
    timers: () => globalThis,
  };
}
