import { argument, describeOptions, optionEntries } from "./arguments.js";
import { call } from "./call.js";
import { IdGenerator } from "./generator.js";
import type { GeneratorState } from "./generator-state.js";
import { Handle } from "./handle.js";
import { LeaserRunner } from "./leaser-runner.js";
import { openLogQueue } from "./logger.js";
import { Methods } from "./methods.js";
import { Poller } from "./poller.js";
import { requireFetch } from "./post.js";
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
  /** The secret of `http(s)://` nodes. */
  token?: string | undefined;
}

/** `"local"`, the URL of a folder, a store or nodes, or a list of stores that take turns. */
type Store = string | readonly string[];

/**
 * Small dense numbers from a named counter in a store. There may be gaps, but never a repeat. Its
 * methods also work detached.
 *
 * With no number in hand, a call waits for one fetch, and a synchronous call blocks meanwhile. On
 * the WebAssembly engine it cannot, so it starts the fetch and throws `lease_expired`.
 */
export class Blocks extends IdGenerator {
  /** Makes or checks the counter `name` in `store`. */
  static async open(store: Store, name: string, options?: BlocksOptions): Promise<Blocks> {
    return new Blocks(await start(store, name, options).open());
  }

  /** Like `open`, for module level. It may block. */
  static openSync(store: Store, name: string, options?: BlocksOptions): Blocks {
    return new Blocks(start(store, name, options).openSync());
  }

  private constructor(poller: unknown) {
    super(Methods.of(poller, "Blocks", "store, name"));
  }
}

/** A counter has nothing to give back, so it needs no exit hook. */
function start(store: unknown, name: unknown, options: unknown): Poller {
  const described = describeOptions(optionEntries(options));
  const stores = Array.from(Array.isArray(store) ? store : [store], (each) => argument(each));
  const fields = { stores, name: argument(name), options: described };
  const create = () => {
    openLogQueue();
    return call("newBlocks", fields);
  };
  const first = create();
  const handle: Handle = new Handle(() => {
    const successor = create();
    if (poller.isClosed) call("beginClose", successor);
    return successor;
  }, first);
  if (first.needsFetch) requireFetch(handle);
  const counter = { handle, causes: {}, pauses: new Pauses(), clock: undefined };
  const poller = first.needsFetch ? new FetchingPoller(counter) : new Poller(counter);
  return poller;
}

/** Without a thread, the event loop fetches ahead: any poll may have made a fetch due. */
class FetchingPoller extends Poller {
  readonly #runner: LeaserRunner;
  #isRunQueued = false;

  constructor(counter: GeneratorState, runner = new LeaserRunner(null, counter)) {
    super(counter, runner);
    this.#runner = runner;
  }

  override beforePoll(): void {
    if (this.#isRunQueued) return;
    this.#isRunQueued = true;
    // After the poll, and once for a whole loop of synchronous calls.
    void Promise.resolve().then(() => {
      this.#isRunQueued = false;
      this.#runner.run();
    });
  }
}
