// The engine for Node: the addon, or WebAssembly where that is missing or does not load.

import type { Engine } from "../engine.js";
import { parseError } from "../error.js";
import { mayBeFake, type Timers } from "../timers.js";
import { overMailbox, type Post } from "./mailbox.js";
import { load as loadWasm } from "./wasm.js";

/** `src/lib.rs`. The UUID functions throw "code: message". */
export interface Addon
  extends Pick<
      Engine,
      "call" | "openInbox" | "fill" | "uuid7" | "uuid4" | "uuid7Page" | "decimalPage"
    >,
    Pick<Post, "next" | "decode"> {
  mailbox: ArrayBuffer;
  tryUuid7(): string | undefined;
  uuid7Into(out: Uint8Array): void;
}

export function load(): Engine {
  let addon: Addon;
  try {
    addon = loadAddon();
  } catch (error) {
    const [cause] = String(error).split("\n");
    const remedy = "install the package from its source on this machine";
    const warning = `snowmint's addon did not load (${cause}), so the wasm engine runs; ${remedy}`;
    require("node:process").emitWarning(warning, "SnowmintWarning");
    return loadWasm();
  }
  const { call, next, fill, decode, uuid7Page, decimalPage, tryUuid7, uuid7, uuid4, uuid7Into } =
    addon;
  // A panic unwinds, so there is no trap.
  const instance = { hasTrapped: false };
  // Not the globals: the core waits on real time, which a test's fake timers do not move.
  let timers = nodeTimers();
  // Reused, because V8 must move a small new array off its heap before an addon can write to it.
  const bytes = new Uint8Array(16);
  return {
    name: "native",
    ...overMailbox({ locate: () => [addon.mailbox, 0], next, decode }),
    instance: () => instance,
    call,
    openInbox: addon.openInbox,
    fill,
    uuid7Page,
    decimalPage,
    uuid7: () => tryUuid7() ?? coded(uuid7),
    uuid4: () => coded(uuid4),
    uuid7Bytes() {
      coded(() => uuid7Into(bytes));
      return bytes.slice();
    },
    timers() {
      // Some tools fake the module too, and its real timers must be taken when they are back.
      if (mayBeFake(timers)) timers = nodeTimers();
      return timers;
    },
  };
}

function nodeTimers(): Timers {
  const { setTimeout, clearTimeout } = require("node:timers");
  return { setTimeout, clearTimeout };
}

function loadAddon(): Addon {
  const { platform, arch } = require("node:process");
  const table = require("./addons.cjs");
  let failure: unknown = `the package has none for ${platform}-${arch}`;
  // Node does not tell its C library cheaply, but an addon for the other one fails to load.
  for (const load of [table[`${platform}-${arch}`], table[`${platform}-${arch}-musl`]]) {
    try {
      if (load) return load();
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

function coded<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw parseError((error as Error).message);
  }
}
