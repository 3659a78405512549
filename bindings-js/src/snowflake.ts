import { argument, describeOptions, optionEntries, shardNumber } from "./arguments.js";
import { type Causes, call } from "./call.js";
import { InjectedClock } from "./clock.js";
import { FixedWorker } from "./fixed.js";
import { IdGenerator } from "./generator.js";
import { Handle } from "./handle.js";
import { decode, Layout } from "./layout.js";
import type { Leaser } from "./leaser.js";
import { isLeaser, LeaserRunner } from "./leaser-runner.js";
import { openLogQueue } from "./logger.js";
import { Methods } from "./methods.js";
import { Poller } from "./poller.js";
import { requireFetch } from "./post.js";
import type { Options, Predecessor } from "./protocol.js";
import { Pauses } from "./timer.js";
import type { Clock, Decoded, Id, Stats } from "./types.js";

export interface SnowflakeOptions {
  /** A `Layout`, a preset's name or a spec string. */
  layout?: Layout | string | undefined;
  /** The pool within the store. Default `"default"`. */
  namespace?: string | undefined;
  /** The workers that may be leased, such as `"0-31,40"`. */
  workers?: string | undefined;
  /** Leases only the workers of this datacenter. Not together with `workers`. */
  datacenter?: number | undefined;
  /** The greatest existing ID. Opening fails unless new IDs are above it. */
  afterId?: Id | undefined;
  /** The longest span that is leased at a time. */
  leaseTtlMs?: number | undefined;
  /** Leases a span to the layout's end, so that the store is needed only once. */
  permanent?: boolean | undefined;
  /** How long to wait for a free worker. Default 30,000. */
  acquireTimeoutMs?: number | undefined;
  /** Leases on first use. */
  lazy?: boolean | undefined;
  /** The largest step back of the clock that is absorbed. Default 5. */
  maxClockStepMs?: number | undefined;
  /** How far the clock may be from the store's. Default 10,000; 0 turns the check off. */
  maxClockSkewMs?: number | undefined;
  /** How far an ID's time may run ahead of the clock, in place of waiting. Default 0. */
  maxAheadMs?: number | undefined;
  /** Starts a quiet tick at a random sequence, so that `id % shards` is even. */
  randomSequenceStart?: boolean | undefined;
  /** The credential of a leaser that needs one. */
  token?: string | undefined;
  clock?: Clock | undefined;
}

/**
 * A generator of strictly increasing 64-bit IDs. Its methods also work detached.
 *
 * Without a lease, a call waits for one attempt to get one, and a synchronous call blocks meanwhile.
 * It cannot wait for an asynchronous leaser, so then it starts the attempt and throws `lease_expired`.
 */
export class Snowflake extends IdGenerator {
  readonly layout: Layout;
  /** The fields of an ID in this generator's layout. */
  readonly decode: (id: Id) => Decoded;
  /**
   * The next ID, with `shard` in its lowest bits. A layout that has a shard, such as
   * `"worker=8,sequence=8,shard=6"`, mints only through the calls that take one.
   */
  readonly nextInShard: (shard: number | bigint) => bigint;
  readonly tryNextInShard: (shard: number | bigint) => bigint | null;
  readonly nextInShardAsync: (shard: number | bigint) => Promise<bigint>;
  readonly batchInShard: (shard: number | bigint, count: number) => bigint[];
  readonly fillInShard: (shard: number | bigint, target: BigInt64Array | BigUint64Array) => void;
  readonly stats: () => Stats;

  /** Leases a worker from `leaser`: a string such as `"local"`, or an object of your own. */
  static async open(leaser: string | Leaser, options?: SnowflakeOptions): Promise<Snowflake> {
    return new Snowflake(await start(leaser, options).open());
  }

  /** Like `open`, for module level. It may block, and refuses an asynchronous leaser. */
  static openSync(leaser: string | Leaser, options?: SnowflakeOptions): Snowflake {
    return new Snowflake(start(leaser, options).openSync());
  }

  private constructor(poller: unknown) {
    const methods = Methods.of(poller, "Snowflake", "leaser");
    super(methods);
    const layout = new Layout(methods.poller.layoutSpec());
    this.layout = layout;
    this.decode = (id) => decode(id, layout);
    this.nextInShard = (shard) => methods.nextInShard(shardNumber(shard));
    this.tryNextInShard = (shard) => methods.tryNextInShard(shardNumber(shard));
    this.nextInShardAsync = async (shard) => methods.nextInShardAsync(shardNumber(shard));
    this.batchInShard = (shard, count) => methods.batch(count, shardNumber(shard));
    this.fillInShard = (shard, target) => methods.fill(target, shardNumber(shard));
    this.stats = () => methods.poller.stats();
  }
}

function start(leaser: unknown, given: unknown): Poller {
  const causes: Causes = {};
  const [options, clock] = takeClock(given, causes);
  const ownLeaser = isLeaser(leaser) ? leaser : null;
  const fields = { leaser: ownLeaser ? null : argument(leaser), options };
  const create = (predecessor: Predecessor | null) => {
    openLogQueue();
    return call("newSnowflake", { ...fields, reading: clock?.last ?? null, predecessor }, causes);
  };
  const first = create(null);
  const handle: Handle = new Handle(
    (lastId) => create({ lastId, lease: runner?.held ?? "nothing", isClosed: poller.isClosed }),
    first,
  );
  if (first.needsFetch) requireFetch(handle);
  const generator = { handle, causes, pauses: new Pauses(), clock };
  const runner = ownLeaser || first.needsFetch ? new LeaserRunner(ownLeaser, generator) : undefined;
  const poller = new Poller(
    generator,
    runner,
    first.fixed ? new FixedWorker(first.fixed) : undefined,
  );
  poller.closeAtExit();
  if (first.hasThread) clock?.keepSending(handle);
  return poller;
}

/** Parts the options that the core reads from a clock, which only JavaScript can call. */
function takeClock(options: unknown, causes: Causes): [Options, InjectedClock | undefined] {
  const rest: [string, unknown][] = [];
  let clock: InjectedClock | undefined;
  for (const [name, value] of optionEntries(options)) {
    if (name === "clock" && typeof value === "function") {
      clock = new InjectedClock(value as Clock, causes);
    } else {
      rest.push([name, value instanceof Layout ? String(value) : value]);
    }
  }
  return [describeOptions(rest), clock];
}
