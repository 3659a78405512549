/// <reference lib="esnext.disposable" preserve="true" />

import { closeOnDispose } from "./lifetime.js";
import { Minter } from "./minter.js";
import { Session } from "./session.js";
import type { BlocksOptions } from "./types.js";

/**
 * Small dense numbers from a named counter in a store. There may be gaps, but never a repeat. Its
 * methods also work detached.
 *
 * With no number in hand, a call waits for one fetch, and a synchronous call blocks meanwhile.
 */
export class Blocks {
  readonly next: () => bigint;
  /** The next number in decimal digits, as JSON needs it. */
  readonly nextString: () => string;
  /** The next number, or null if none is in hand. */
  readonly tryNext: () => bigint | null;
  readonly nextAsync: () => Promise<bigint>;
  readonly batch: (count: number) => bigint[];
  readonly batchStrings: (count: number) => string[];
  readonly batchAsync: (count: number) => Promise<bigint[]>;
  /** Writes a number to every element. */
  readonly fill: (target: BigInt64Array | BigUint64Array) => void;
  /** Gives up the numbers in hand, which become a gap. It may be called again. */
  readonly close: () => Promise<void>;
  declare readonly [Symbol.asyncDispose]: () => Promise<void>;

  /** Makes or checks the counter `name` in `store`: `"local"`, or the URL of a folder or a store. */
  static async open(store: string, name: string, options?: BlocksOptions): Promise<Blocks> {
    const session = Session.ofCounter(store, name, options);
    await session.open();
    return new Blocks(session);
  }

  /** Like `open`, for module level. It may block. */
  static openSync(store: string, name: string, options?: BlocksOptions): Blocks {
    const session = Session.ofCounter(store, name, options);
    session.openSync();
    return new Blocks(session);
  }

  private constructor(session: unknown) {
    const minter = Minter.of(session, "Blocks", "store, name");
    this.next = () => minter.next();
    this.nextString = () => minter.next().toString();
    this.tryNext = () => minter.tryNext();
    this.nextAsync = () => minter.nextAsync();
    this.batch = (count) => minter.batch(count);
    this.batchStrings = (count) => minter.batchStrings(count);
    this.batchAsync = (count) => minter.batchAsync(count);
    this.fill = (target) => minter.fill(target);
    this.close = () => minter.session.close();
    closeOnDispose(this);
  }
}
