import { argument, describeOptions, optionEntries } from "./arguments.js";
import { call } from "./call.js";
import { IdGenerator } from "./generator.js";
import { Handle } from "./handle.js";
import { Methods } from "./methods.js";
import { Poller } from "./poller.js";
import { Pauses } from "./timer.js";

export interface BlocksOptions {
  /** How many numbers one write reserves. Default 1,000; with 1, nothing is fetched ahead. */
  blockSize?: number | undefined;
  /** The first number. Default 1. A counter remembers it, and refuses another. */
  start?: number | bigint | undefined;
  /** The distance between numbers. Default 1. A counter remembers it, and refuses another. */
  step?: number | undefined;
  /** The group of counters within the store. Default `"default"`. */
  namespace?: string | undefined;
  /** How long a fetch may contend with other processes. Default 30,000. */
  acquireTimeoutMs?: number | undefined;
  /** Touches the store on first use. */
  lazy?: boolean | undefined;
}

/**
 * Small dense numbers from a named counter in a store. There may be gaps, but never a repeat. Its
 * methods also work detached.
 *
 * With no number in hand, a call waits for one fetch, and a synchronous call blocks meanwhile.
 */
export class Blocks extends IdGenerator {
  /** Makes or checks the counter `name` in `store`: `"local"`, or the URL of a folder or a store. */
  static async open(store: string, name: string, options?: BlocksOptions): Promise<Blocks> {
    return new Blocks(await start(store, name, options).open());
  }

  /** Like `open`, for module level. It may block. */
  static openSync(store: string, name: string, options?: BlocksOptions): Blocks {
    return new Blocks(start(store, name, options).openSync());
  }

  private constructor(poller: unknown) {
    super(Methods.of(poller, "Blocks", "store, name"));
  }
}

/** A counter has nothing to give back, so it needs no exit hook. */
function start(store: unknown, name: unknown, options: unknown): Poller {
  const described = describeOptions(optionEntries(options));
  const fields = { store: argument(store), name: argument(name), options: described };
  const handle = new Handle(() => call("newBlocks", fields));
  return new Poller({ handle, causes: {}, pauses: new Pauses(), clock: undefined });
}
