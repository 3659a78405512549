/// <reference lib="esnext.disposable" preserve="true" />

import type { Leaser } from "./leaser.js";
import { closeOnDispose } from "./lifetime.js";
import { Minter } from "./minter.js";
import { Session } from "./session.js";
import type { SnowflakeOptions, Stats } from "./types.js";

/**
 * A generator of strictly increasing 64-bit IDs. Its methods also work detached.
 *
 * Without a lease, a call waits for one attempt to get one, and a synchronous call blocks meanwhile.
 * It cannot wait for an asynchronous leaser, so then it starts the attempt and throws `lease_expired`.
 */
export class Snowflake {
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
  readonly stats: () => Stats;
  /** Ends minting at once, and releases the lease. It may be called again. */
  readonly close: () => Promise<void>;
  declare readonly [Symbol.asyncDispose]: () => Promise<void>;

  /** Leases a worker from `leaser`: a string such as `"local"`, or an object of your own. */
  static async open(leaser: string | Leaser, options?: SnowflakeOptions): Promise<Snowflake> {
    const session = Session.ofGenerator(leaser, options);
    await session.open();
    return new Snowflake(session);
  }

  /** Like `open`, for module level. It may block, and refuses an asynchronous leaser. */
  static openSync(leaser: string | Leaser, options?: SnowflakeOptions): Snowflake {
    const session = Session.ofGenerator(leaser, options);
    session.openSync();
    return new Snowflake(session);
  }

  private constructor(session: unknown) {
    const minter = Minter.of(session, "Snowflake", "leaser");
    this.next = () => minter.next();
    this.nextString = () => minter.next().toString();
    this.tryNext = () => minter.tryNext();
    this.nextAsync = () => minter.nextAsync();
    this.batch = (count) => minter.batch(count);
    this.batchStrings = (count) => minter.batchStrings(count);
    this.batchAsync = (count) => minter.batchAsync(count);
    this.fill = (target) => minter.fill(target);
    this.stats = () => minter.session.stats();
    this.close = () => minter.session.close();
    closeOnDispose(this);
  }
}
