// Keeps a `fixed:` worker to one generator among all instances of the package in this realm. A
// bundler may load it twice, and neither instance sees the other's memory.

import { call } from "./call.js";
import type { Fixed } from "./protocol.js";

/** Other releases share these entries, so their form must not change. */
interface Entry {
  isOpen: boolean;
  /** An ID of the last tick that was used, in digits. */
  lastId: string | null;
}

const REGISTER = Symbol.for("snowmint.fixedWorkers");

function register(): Map<string, Entry> {
  const realm = globalThis as { [REGISTER]?: Map<string, Entry> };
  realm[REGISTER] ??= new Map();
  return realm[REGISTER];
}

export class FixedWorker {
  readonly isLazy: boolean;
  readonly #key: string;
  #entry: Entry | undefined;

  constructor({ key, isLazy }: Fixed) {
    this.isLazy = isLazy;
    this.#key = key;
  }

  /** Throws if the core refuses the generator `handle`. It may be called again. */
  claim(handle: number): void {
    const entry = register().get(this.#key) ?? { isOpen: false, lastId: null };
    register().set(this.#key, entry);
    // Taken first: a stack overflow must not leave the core free to mint on a worker that looks free.
    if (!entry.isOpen) {
      entry.isOpen = true;
      this.#entry = entry;
    }
    call("claim", { handle, isTaken: !this.#entry, lastId: entry.lastId });
  }

  release(lastId: string | null): void {
    const entry = this.#entry;
    if (!entry) return;
    this.#entry = undefined;
    entry.lastId = lastId ?? entry.lastId;
    entry.isOpen = false;
  }
}
