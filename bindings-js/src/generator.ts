/// <reference lib="esnext.disposable" preserve="true" />

import type { Methods } from "./methods.js";

/** What `Snowflake` and `Blocks` have in common. Every method also works detached. */
export abstract class IdGenerator {
  readonly next: () => bigint;
  /** The next ID in decimal digits, as JSON needs it. */
  readonly nextString: () => string;
  /** The next ID, or null if that would mean any wait. */
  readonly tryNext: () => bigint | null;
  readonly nextAsync: () => Promise<bigint>;
  readonly batch: (count: number) => bigint[];
  readonly batchStrings: (count: number) => string[];
  readonly batchAsync: (count: number) => Promise<bigint[]>;
  /** Writes an ID to every element. */
  readonly fill: (target: BigInt64Array | BigUint64Array) => void;
  /**
   * Ends minting at once. A `Snowflake` releases its lease, and the numbers that `Blocks` has in
   * hand become a gap. It may be called again.
   */
  readonly close: () => Promise<void>;
  declare readonly [Symbol.asyncDispose]: () => Promise<void>;

  /** @internal */
  constructor(methods: Methods) {
    this.next = () => methods.next();
    this.nextString = () => methods.next().toString();
    this.tryNext = () => methods.tryNext();
    this.nextAsync = () => methods.nextAsync();
    this.batch = (count) => methods.batch(count);
    this.batchStrings = (count) => methods.batchStrings(count);
    this.batchAsync = (count) => methods.batchAsync(count);
    this.fill = (target) => methods.fill(target);
    this.close = () => methods.poller.close();
    // Where the runtime lacks the symbol, compilers of `await using` look for the registered one.
    const dispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");
    Object.defineProperty(this, dispose, { value: this.close });
  }
}
