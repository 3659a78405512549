// Draws IDs from a session. Every method of a `Snowflake` or `Blocks` refers to its minter, so the
// minter is collected only when no method is left, detached or not.

import { argument, call, typeName, wrongType } from "./bridge.js";
import { BRIEF, current } from "./engine.js";
import { SnowmintError } from "./error.js";
import { whenCollected } from "./lifetime.js";
import { type Attempt, Session } from "./session.js";

/** The most IDs that a batch of each class asks for at a time. */
const CHUNKS = {
  // Well below a tick, so converting them uses time otherwise spent waiting.
  Snowflake: 1024,
  // All at once, so that one write reserves them.
  Blocks: Number.MAX_SAFE_INTEGER,
};

export class Minter {
  readonly session: Session;
  readonly #chunkSize: number;
  readonly #engine = current();
  readonly #one: Attempt<bigint> = (ticket) => this.#engine.next(this.session.handle, ticket);

  /** For the private constructor of the class `name`, which JavaScript lets anybody call. */
  static of(session: unknown, name: keyof typeof CHUNKS, parameters: string): Minter {
    if (session instanceof Session) return new Minter(session, CHUNKS[name]);
    const remedy = `call \`${name}.open(${parameters})\` or \`${name}.openSync(${parameters})\``;
    throw new SnowmintError("invalid_argument", `a ${name} is not made with \`new\`; ${remedy}`);
  }

  private constructor(session: Session, chunkSize: number) {
    this.#chunkSize = chunkSize;
    this.session = session;
    whenCollected(this, session.discard.bind(session));
  }

  next(): bigint {
    // `Session.complete` in line, so that the compiler sees one callee on the hot path.
    this.session.readClock();
    return this.#engine.next(this.session.handle, BRIEF) ?? this.session.resume(this.#one);
  }

  tryNext(): bigint | null {
    return this.session.completeAtOnce(this.#one);
  }

  nextAsync(): Promise<bigint> {
    return this.session.completeAsync(this.#one);
  }

  batch<T>(count: number, convert: (id: bigint) => T): T[] {
    const ids = new Array<T>(call("count", { count: argument(count) }));
    for (const [chunk, offset] of chunks(ids.length, this.#chunkSize)) {
      this.session.complete(this.#filling(chunk), BRIEF);
      for (let index = 0; index < chunk.length; index++) {
        ids[offset + index] = convert(chunk[index]);
      }
    }
    return ids;
  }

  async batchAsync(count: number): Promise<bigint[]> {
    const ids = new Array<bigint>(call("count", { count: argument(count) }));
    for (const [chunk, offset] of chunks(ids.length, this.#chunkSize)) {
      await this.session.completeAsync(this.#filling(chunk));
      for (let index = 0; index < chunk.length; index++) ids[offset + index] = chunk[index];
    }
    return ids;
  }

  fill(target: BigInt64Array | BigUint64Array): void {
    if (!["BigInt64Array", "BigUint64Array"].includes(typeName(target))) {
      throw wrongType("the array to fill", "a BigInt64Array or a BigUint64Array", target);
    }
    for (const [chunk, offset] of chunks(target.length, this.#chunkSize)) {
      this.session.complete(this.#filling(chunk), BRIEF);
      // A clock or a leaser has run since, and may have detached or shrunk the buffer.
      if (offset + chunk.length > target.length) {
        const remedy = "leave its buffer alone until `fill` returns";
        throw new SnowmintError(
          "invalid_argument",
          `the array shrank while it was filled; ${remedy}`,
        );
      }
      target.set(chunk, offset);
    }
  }

  #filling(chunk: BigUint64Array): Attempt<true> {
    let rest = chunk;
    return (ticket) => {
      const filled = this.#engine.fill(this.session.handle, ticket, rest);
      if (filled === rest.length) return true;
      rest = rest.subarray(filled);
      return null;
    };
  }
}

/** One buffer again and again, cut to what remains of `count`, with its place in the whole. */
function* chunks(count: number, size: number): Generator<[chunk: BigUint64Array, offset: number]> {
  const buffer = new BigUint64Array(Math.min(count, size));
  for (let offset = 0; offset < count; offset += size) {
    yield [count - offset < buffer.length ? buffer.subarray(0, count - offset) : buffer, offset];
  }
}
