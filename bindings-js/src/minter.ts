// Draws IDs from a session. Every method of a `Snowflake` or `Blocks` refers to its minter, so the
// minter is collected only when no method is left, detached or not.

import { listFor, typeName, wrongType } from "./bridge.js";
import { current } from "./engine.js";
import { SnowmintError } from "./error.js";
import { whenCollected } from "./lifetime.js";
import { PAGE, unpackDecimals } from "./pages.js";
import { type Attempt, Session } from "./session.js";

/** The length of the buffer that a minter keeps, since making one costs as much as filling it. */
const SPARE = 1024;

/** The most IDs that a batch of each class asks for at a time. */
const CHUNKS = {
  // Well below a tick, so converting them uses time otherwise spent waiting.
  Snowflake: SPARE,
  // All at once, so that one write reserves them.
  Blocks: Number.MAX_SAFE_INTEGER,
};

export class Minter {
  readonly session: Session;
  readonly #chunkSize: number;
  readonly #engine = current();
  #spare: BigUint64Array | undefined;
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
    const { session } = this;
    session.readClock();
    return this.#engine.next(session.handle, session.manner) ?? session.resume(this.#one);
  }

  tryNext(): bigint | null {
    return this.session.completeAtOnce(this.#one);
  }

  nextAsync(): Promise<bigint> {
    return this.session.completeAsync(this.#one);
  }

  batch(count: number): bigint[] {
    const ids = listFor<bigint>(count);
    for (const [chunk, offset] of this.#chunks(ids.length)) {
      this.session.complete(this.#filling(chunk));
      copy(chunk, ids, offset);
    }
    return ids;
  }

  batchStrings(count: number): string[] {
    const ids = listFor<string>(count);
    for (const [chunk, offset] of this.#chunks(ids.length)) {
      this.session.complete(this.#filling(chunk));
      for (let start = 0; start < chunk.length; start += PAGE) {
        unpackDecimals(
          this.#engine.decimalPage(chunk.subarray(start, start + PAGE)),
          ids,
          offset + start,
        );
      }
    }
    return ids;
  }

  async batchAsync(count: number): Promise<bigint[]> {
    const ids = listFor<bigint>(count);
    for (const [chunk, offset] of this.#chunks(ids.length)) {
      await this.session.completeAsync(this.#filling(chunk));
      copy(chunk, ids, offset);
    }
    return ids;
  }

  fill(target: BigInt64Array | BigUint64Array): void {
    if (!["BigInt64Array", "BigUint64Array"].includes(typeName(target))) {
      throw wrongType("the array to fill", "a BigInt64Array or a BigUint64Array", target);
    }
    for (const [chunk, offset] of this.#chunks(target.length)) {
      this.session.complete(this.#filling(chunk));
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

function copy(chunk: BigUint64Array, ids: bigint[], offset: number): void {
  for (let index = 0; index < chunk.length; index++) ids[offset + index] = chunk[index];
}
