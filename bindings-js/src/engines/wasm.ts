// The WebAssembly engine, over `bindings-wasm/src/lib.rs`.

import {
  call,
  call_buffer,
  call_on_column,
  decode,
  decode_text,
  fill,
  next,
  next_in_shard,
  open_log_queue,
  packed_decimals,
  packed_uuid7s,
} from "#glue";
import { overCallBuffer } from "./call-buffer.js";
import type { Engine } from "./interface.js";
import { fromAscii, fromUtf16, toUtf16 } from "./text.js";
import { running, trapped } from "./wasm-instance.js";
import { typeidSuffix } from "./wasm-typeid.js";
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
  // The call buffer is used only with a handle, and each handle has come by `instance`.
  let instance = running();
  const { relocate, ...bufferCalls } = overCallBuffer({
    locate: () => [running().memory.buffer, call_buffer()],
    next() {
      try {
        next();
      } catch (error) {
        instance.hasTrapped = true;
        throw trapped(error);
      }
    },
    nextInShard: () => guarded(next_in_shard),
    decode() {
      try {
        decode();
      } catch (error) {
        instance.hasTrapped = true;
        throw trapped(error);
      }
    },
    decodeText: () => guarded(decode_text),
  });
  return {
    ...bufferCalls,
    name: "wasm",
    instance() {
      if (instance.hasTrapped) relocate();
      instance = running();
      return instance;
    },
    uuid7,
    uuid4,
    uuid7Bytes,
    typeidSuffix,
    call: (request) => guarded(() => fromUtf16(call(toUtf16(request)))),
    callOnColumn: (request, column) =>
      guarded(() => fromUtf16(call_on_column(toUtf16(request), column))),
    fill: (handle, waiter, out, shard) => guarded(() => fill(handle, waiter, out, shard)),
    packedUuid7s: (count) => guarded(() => fromAscii(packed_uuid7s(count))),
    packedDecimals: (ids) => guarded(() => fromAscii(packed_decimals(ids))),
    // Later, since the module is in the middle of a call.
    openLogQueue: (notify) =>
      guarded(() => open_log_queue(() => void Promise.resolve().then(notify))),
    timers: () => globalThis,
  };
}
