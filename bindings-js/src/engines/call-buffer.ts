// The JavaScript side of `bridge/src/call_buffer.rs`.

import type { Decoded } from "../types.js";
import type { ShortCuts } from "./interface.js";

/** Where the buffer is now, and the calls that read and write it. */
export interface BufferAccess {
  locate(): [buffer: ArrayBufferLike, address: number];
  next(): void;
  nextInShard(): void;
  decode(): void;
  decodeText(): void;
}

// Indexes of 32-bit words.
const HANDLE = 2;
const WAITER = 3;
const IS_DONE = 4;
const TEXT_LENGTH = 5;
// The index of the number that follows the decoded fields.
const SHARD_TO_MINT = 6;

const TEXT_BYTES = 96;
const LAST_ASCII = 127;

/** `relocate` finds the buffer again after it has moved. */
type BufferCalls = Pick<ShortCuts, Exclude<keyof BufferAccess, "locate">> & { relocate(): void };

export function overCallBuffer(access: BufferAccess): BufferCalls {
  const { locate, next, nextInShard, decode, decodeText } = access;
  let ids: BigUint64Array;
  let words: Uint32Array;
  let fields: Float64Array;
  let text: Uint8Array;

  function relocate(): void {
    const [buffer, address] = locate();
    ids = new BigUint64Array(buffer, address, 1);
    fields = new Float64Array(buffer, address + 24, 7);
    text = new Uint8Array(buffer, address + 80, TEXT_BYTES);
    // Last, since it stands for all of them, and the stack may overflow in between.
    words = new Uint32Array(buffer, address, 6);
  }

  /** WebAssembly's memory empties its views whenever it grows. */
  function currentWords(): Uint32Array {
    if (words.length === 0) relocate();
    return words;
  }

  function decoded(): Decoded | null {
    if (currentWords()[IS_DONE] !== 1) return null;
    // In the order of a request's answer.
    return {
      datacenter: orNull(fields[3]),
      machine: orNull(fields[4]),
      sequence: orNull(fields[2]),
      shard: orNull(fields[5]),
      timestampMs: fields[0],
      worker: orNull(fields[1]),
    };
  }

  relocate();
  return {
    relocate,
    next(handle, waiter) {
      const before = currentWords();
      before[HANDLE] = handle;
      before[WAITER] = waiter;
      before[IS_DONE] = 0;
      next();
      return currentWords()[IS_DONE] === 1 ? ids[0] : null;
    },
    nextInShard(handle, waiter, shard) {
      const before = currentWords();
      before[HANDLE] = handle;
      before[WAITER] = waiter;
      before[IS_DONE] = 0;
      fields[SHARD_TO_MINT] = shard;
      nextInShard();
      return currentWords()[IS_DONE] === 1 ? ids[0] : null;
    },
    decode(id, layout) {
      if (BigInt.asUintN(64, id) !== id) return null;
      const before = currentWords();
      ids[0] = id;
      before[HANDLE] = layout;
      before[IS_DONE] = 0;
      decode();
      return decoded();
    },
    decodeText(id, layout) {
      if (id.length > TEXT_BYTES) return null;
      const before = currentWords();
      for (let index = 0; index < id.length; index++) {
        const code = id.charCodeAt(index);
        if (code > LAST_ASCII) return null;
        text[index] = code;
      }
      before[TEXT_LENGTH] = id.length;
      before[HANDLE] = layout;
      before[IS_DONE] = 0;
      decodeText();
      return decoded();
    },
  };
}

function orNull(field: number): number | null {
  return field < 0 ? null : field;
}
