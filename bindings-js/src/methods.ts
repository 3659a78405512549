// The methods of a `Snowflake` or `Blocks`. Each of them, and each call that is under way, refers to
// this object, so the generator is closed only when none is left, detached or not.

import { checkColumn, listFor } from "./arguments.js";
import { current } from "./engine.js";
import { SnowmintError } from "./error.js";
import { whenCollected } from "./lifetime.js";
import { PACKED_IDS, unpackDecimals } from "./packed.js";
import { type Poll, Poller } from "./poller.js";

/** The length of the buffer that a generator keeps, since making one costs as much as filling it. */
const SPARE = 1024;

/** The most IDs that a batch of each class asks for at a time. */
const CHUNKS = {
  // Well below a tick, so converting them uses time otherwise spent waiting.
  Snowflake: SPARE,
  // All at once, so that one write reserves them.
  Blocks: Number.MAX_SAFE_INTEGER,
};

export class Methods {
  readonly poller: Poller;
  readonly #chunkSize: number;
  readonly #engine = current();
  #spare: BigUint64Array | undefined;
  readonly #one: Poll<bigint> = (waiter) => this.#engine.next(this.poller.claimedHandle(), waiter);

  /** For the private constructor of the class `name`, which JavaScript lets anybody call. */
  static of(poller: unknown, name: keyof typeof CHUNKS, parameters: string): Methods {
    if (poller instanceof Poller) return new Methods(poller, CHUNKS[name]);
    const remedy = `call \`${name}.open(${parameters})\` or \`${name}.openSync(${parameters})\``;
    throw new SnowmintError(
      "invalid_argument",
      `\`new ${name}\` is not allowed; ${remedy} instead`,
    );
  }

  private constructor(poller: Poller, chunkSize: number) {
    this.#chunkSize = chunkSize;
    this.poller = poller;
    whenCollected(this, poller.discard.bind(poller));
  }

  next(): bigint {
    // `Poller.block` in line, so that the compiler sees one callee on the hot path.
    const { poller } = this;
    poller.beforePoll();
    return (
      this.#engine.next(poller.claimedHandle(), poller.syncWaiter()) ??
      poller.keepBlocking(this.#one)
    );
  }

  tryNext(): bigint | null {
    return this.poller.orGiveUp(this.#one);
  }

  nextAsync(): Promise<bigint> {
    return this.poller.onTimers(this.#one);
  }

  nextInShard(shard: number): bigint {
    return this.poller.block(this.#oneInShard(shard));
  }

  tryNextInShard(shard: number): bigint | null {
    return this.poller.orGiveUp(this.#oneInShard(shard));
  }

  nextInShardAsync(shard: number): Promise<bigint> {
    return this.poller.onTimers(this.#oneInShard(shard));
  }

  batch(count: number, shard?: number): bigint[] {
    const ids = listFor<bigint>(count);
    for (const [chunk, offset] of this.#chunks(ids.length)) {
      this.poller.block(this.#filling(chunk, shard));
      copy(chunk, ids, offset);
    }
    return ids;
  }

  batchStrings(count: number): string[] {
    const ids = listFor<string>(count);
    for (const [chunk, offset] of this.#chunks(ids.length)) {
      this.poller.block(this.#filling(chunk));
      for (let start = 0; start < chunk.length; start += PACKED_IDS) {
        const text = this.#engine.packedDecimals(chunk.subarray(start, start + PACKED_IDS));
        unpackDecimals(text, ids, offset + start);
      }
    }
    return ids;
  }

  async batchAsync(count: number): Promise<bigint[]> {
    const ids = listFor<bigint>(count);
    for (const [chunk, offset] of this.#chunks(ids.length)) {
      await this.poller.onTimers(this.#filling(chunk));
      copy(chunk, ids, offset);
    }
    return ids;
  }

  fill(target: BigInt64Array | BigUint64Array, shard?: number): void {
    checkColumn("the array to fill", target);
    for (const [chunk, offset] of this.#chunks(target.length)) {
      this.poller.block(this.#filling(chunk, shard));
      // A clock or a leaser has run since, and may have detached or shrunk the buffer.
      if (offset + chunk.length > target.length) {
        throw new SnowmintError(
          "invalid_argument",
          "the array shrank while it was being filled; leave its buffer alone until `fill` returns",
        );
      }
      target.set(chunk, offset);
    }
  }

  /** One buffer again and again, cut to what remains of `count`, with its place in the whole. */
  *#chunks(count: number): Generator<[chunk: BigUint64Array, offset: number]> {
    const size = Math.min(count, this.#chunkSize);
    // Taken, since another call may begin while this one waits or reads a clock.
    const buffer =
      size <= SPARE ? (this.#spare ?? new BigUint64Array(SPARE)) : new BigUint64Array(size);
    if (buffer === this.#spare) this.#spare = undefined;
    for (let offset = 0; offset < count; offset += size) {
      const length = Math.min(count - offset, size);
      yield [length < buffer.length ? buffer.subarray(0, length) : buffer, offset];
    }
    if (size <= SPARE) this.#spare = buffer;
  }

  #oneInShard(shard: number): Poll<bigint> {
    return (waiter) => this.#engine.nextInShard(this.poller.claimedHandle(), waiter, shard);
  }

  #filling(chunk: BigUint64Array, shard?: number): Poll<true> {
    let rest = chunk;
    return (waiter) => {
      const filled = this.#engine.fill(this.poller.claimedHandle(), waiter, rest, shard);
      if (filled === rest.length) return true;
      rest = rest.subarray(filled);
      return null;
    };
  }
}

function copy(chunk: BigUint64Array, ids: bigint[], offset: number): void {
  for (let index = 0; index < chunk.length; index++) ids[offset + index] = chunk[index];
}
