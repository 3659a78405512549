// `snowmint/uuid/js`, the core translated to JavaScript, held against the WebAssembly it came from.

import assert from "node:assert/strict";
import { test } from "node:test";
import { uuid7TimestampMs } from "snowmint";
import * as jsEntry from "snowmint/uuid/js";
import { run } from "../support/children.mjs";
import { assertIncreasing, T, UUID4, UUID7 } from "../support/common.mjs";

/** Mints on a scripted clock and seed, so that every bit is determined. */
function scripted(entry, startMs, failuresFirst) {
  let [nowMs, byte, hasEntropy] = [startMs, 0, false];
  Date.now = () => nowMs;
  performance.now = () => nowMs / 7;
  const getRandomValues = (array) => {
    if (!hasEntropy) throw new Error("none yet");
    for (let at = 0; at < array.length; at++) array[at] = byte++ % 251;
    return array;
  };
  Object.defineProperty(globalThis, "crypto", { value: { getRandomValues } });
  const { uuid4, uuid7, uuid7Bytes } = require(entry);
  // A failure allocates its message, which may move the module's memory.
  for (let count = 0; count < failuresFirst; count++) {
    require("node:assert").throws(uuid7, { code: "entropy_unavailable" });
  }
  hasEntropy = true;
  for (let round = 0; round < 1000; round++) {
    nowMs += [0, 0, 1, -3, 1500, 0, -20_000, 2 ** 33][round % 8];
    console.log(uuid7(), uuid4(), Buffer.from(uuid7Bytes()).toString("hex"));
  }
}

function linesOf(entry, flag, failuresFirst) {
  const program = `(${scripted})("${entry}", ${T}, ${failuresFirst})`;
  return run(process.execPath, [flag, "--eval", program]).split("\n");
}

for (const failuresFirst of [0, 2000]) {
  test(`with no WebAssembly it mints the same bits, after ${failuresFirst} failures`, () => {
    const expected = linesOf("snowmint/uuid", "--no-addons", failuresFirst);
    assert.equal(new Set(expected).size, 1000);
    const actual = linesOf("snowmint/uuid/js", "--jitless", failuresFirst);
    for (const [at, line] of expected.entries()) assert.equal(actual[at], line);
  });
}

test("its UUIDs increase, and carry the time", () => {
  const before = Date.now();
  const uuids = Array.from({ length: 50_000 }, jsEntry.uuid7);
  assertIncreasing(uuids);
  assert.match(uuids[0], UUID7);
  assert.ok(before <= uuid7TimestampMs(uuids[0]) && uuid7TimestampMs(uuids[0]) <= Date.now());
  assert.match(jsEntry.uuid4(), UUID4);
});
