// Node's own fake timers, which replace `node:timers` as well, and which nobody advances here.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runProgram } from "../support/children.mjs";
import { setting } from "../support/common.mjs";

async function wait({ Snowflake }, scene) {
  require("node:test").mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.now() });
  const grant = ({ nowMs, untilMs }) => ({ worker: 3, notBeforeMs: nowMs, notAfterMs: untilMs });
  const never = () => new Promise(() => {});
  const open = (acquire) =>
    Snowflake.open({ acquire, renew: never, release() {} }, { acquireTimeoutMs: 0 });
  const scenes = {
    batch: async () => (await (await Snowflake.open("fixed:7")).batchAsync(10_000)).length,
    ownLeaser: async () => (await (await open(async (it) => grant(it))).batchAsync(10_000)).length,
    silence: () => open(never),
  };
  console.log(`${await scenes[scene]().catch((error) => error.code)}`);
}

// The addon reads the real clock, and WebAssembly the fake one, which stands still.
const OF_A_BATCH = setting("ENGINE") === "native" ? "10000" : "sequence_exhausted";

for (const [name, scene, expected] of [
  ["a batch of several ticks", "batch", OF_A_BATCH],
  ["such a batch on an asynchronous leaser", "ownLeaser", OF_A_BATCH],
  ["an open whose leaser never answers", "silence", "store_unavailable"],
]) {
  test(`${name} ends under fake timers`, () => {
    assert.equal(runProgram(wait, scene, ["--no-warnings"]), expected);
  });
}
