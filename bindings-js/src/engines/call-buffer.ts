// The JavaScript side of `bridge/src/call_buffer.rs`.

import type { ShortCuts } from "./interface.js";

/** Where the buffer is now, and the calls that read and write it. */
export interface BufferAccess {
  locate(): [buffer: ArrayBufferLike, address: number];
  next(): void;
  nextInShard(): void;
  decode(): void;
}

// Indexes of 32-bit words.
const HANDLE = 2;
const WAITER = 3;
const IS_DONE = 4;
// The index of the number that follows the decoded fields.
const SHARD_TO_MINT = 6;

/** `relocate` finds the buffer again after it has moved. */
type BufferCalls = Pick<ShortCuts, "next" | "nextInShard" | "decode"> & { relocate(): void };

export function overCallBuffer({ locate, next, nextInShard, decode }: BufferAccess): BufferCalls {
  let ids: BigUint64Array;
  let words: Uint32Array;
  let fields: Float64Array;

  function relocate(): void {
    const [buffer, address] = locate();
    ids = new BigUint64Array(buffer, address, 1);
    words = new Uint32Array(buffer, address, 5);
    fields = new Float64Array(buffer, address + 24, 7);
  }

  /** WebAssembly's memory empties its views whenever it grows. */
  function currentWords(): Uint32Array {
    if (words.length === 0) relocate();
    return words;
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
      const before = currentWords();
      ids[0] = id;
      before[HANDLE] = layout;
      before[IS_DONE] = 0;
      decode();
      // An ID that is negative or too wide has lost bits on the way.
      if (currentWords()[IS_DONE] !== 1 || ids[0] !== id) return null;
      // In the order of a request's answer.
      return {
        datacenter: fields[3] < 0 ? null : fields[3],
        machine: fields[4] < 0 ? null : fields[4],
        sequence: fields[2],
        shard: fields[5] < 0 ? null : fields[5],
        timestampMs: fields[0],
        worker: fields[1],
      };
    },
  };
}
