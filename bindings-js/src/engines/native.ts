// The engine for Node: the addon, or WebAssembly where that is missing or does not load.

import { type BufferAccess, overCallBuffer } from "./call-buffer.js";
import { mayBeFake, type Timers } from "./fake-timers.js";
import type { Engine, ShortCuts } from "./interface.js";
import { load as loadWasm } from "./wasm.js";

/** `bindings-node/src/lib.rs`. */
export interface Addon
  extends Pick<Engine, "call" | "callOnColumn" | "openLogQueue">,
    Omit<ShortCuts, keyof BufferAccess | "uuid7Bytes">,
    Omit<BufferAccess, "locate"> {
  callBuffer: ArrayBuffer;
  uuid7Into(out: Uint8Array): boolean;
}

export function load(): Engine {
  const addon = loadAddon();
  if (typeof addon === "string") {
    const warning = `snowmint's addon did not load, and the WebAssembly engine runs instead. ${addon}`;
    require("node:process").emitWarning(warning, "SnowmintWarning");
    return loadWasm();
  }
  const { call, openLogQueue, fill, uuid7, uuid4, uuid7Into } = addon;
  // A panic unwinds, so there is no trap.
  const instance = { hasTrapped: false };
  // Not the globals: the core waits on real time, which a test's fake timers do not move.
  let timers = nodeTimers();
  // Reused, because V8 must move a small new array off its heap before an addon can write to it.
  const bytes = new Uint8Array(16);
  return {
    name: "native",
    ...overCallBuffer({ ...addon, locate: () => [addon.callBuffer, 0] }),
    instance: () => instance,
    call,
    openLogQueue,
    fill,
    uuid7,
    uuid4,
    uuid7Bytes: () => (uuid7Into(bytes) ? bytes.slice() : undefined),
    callOnColumn: addon.callOnColumn,
    typeidSuffix: addon.typeidSuffix,
    packedUuid7s: addon.packedUuid7s,
    packedDecimals: addon.packedDecimals,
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

/** Gives the addon, or else the reason and the remedy. */
function loadAddon(): Addon | string {
  const { platform, arch } = require("node:process");
  const [table, name] = [require("./addons.cjs"), `${platform}-${arch}`];
  const fromSource = "install the package from its source on this machine";
  let failure: string | undefined;
  // Node does not tell its C library cheaply, but an addon for the other one fails to load.
  const candidates = [table[name], table[`${name}-musl`]].filter((load) => load !== undefined);
  for (const load of candidates) {
    try {
      return load();
    } catch (error) {
      if (Object(error).code !== "MODULE_NOT_FOUND") failure ??= String(error).split("\n")[0];
    }
  }
  if (candidates.length === 0) return `The package has none for ${name}, so ${fromSource}`;
  if (failure) return `It failed with "${failure}", so ${fromSource}`;
  return `The one for ${name} is not installed, so run \`npm install --include=optional\` on this platform`;
}
