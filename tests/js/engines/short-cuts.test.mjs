// The shared memory, pages of text and kept buffers that spare a call its conversions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { compose, decode, Snowflake, uuid7, uuid7Batch } from "snowmint";
import { runProgram } from "../support/children.mjs";
import { assertIncreasing, coded, manualClock, open, setting, T } from "../support/common.mjs";

const WIDE = { layout: "worker=2,sequence=20" };

test("an ID carries the millisecond of its call", async (t) => {
  const ids = await open(t, "fixed:1", WIDE);
  for (let call = 0; call < 500_000; call++) {
    const [before, id, after] = [Date.now(), ids.next(), Date.now()];
    const stamped = decode(id, WIDE.layout).timestampMs;
    if (stamped < before || stamped > after) assert.fail(`${before} ${stamped} ${after}`);
  }
});

test("generators that take turns each get their own IDs", async (t) => {
  const generators = [await open(t, "fixed:1"), await open(t, "fixed:2")];
  const minted = Array.from({ length: 20_000 }, (_, call) => generators[call % 2].next());
  assert.ok(minted.every((id, call) => decode(id).worker === 1 + (call % 2)));
  assert.equal(new Set(minted).size, minted.length);
});

test("a call that has no ID does not give the last one again", async () => {
  const ids = await Snowflake.open("fixed:7", { layout: "sequence=1", clock: manualClock() });
  assertIncreasing([ids.next(), ids.next()]);
  assert.equal(ids.tryNext(), null);
  await ids.close();
  assert.throws(ids.next, coded("closed"));
});

test("IDs stay new while the engine's memory grows", async (t) => {
  const ids = await open(t, "fixed:7");
  const [minted, uuids] = [[], []];
  for (let length = 1 << 16; length <= 1 << 23; length *= 2) {
    minted.push(ids.next());
    uuids.push(uuid7());
    assert.throws(() => decode("1".repeat(length)), coded("invalid_id"));
    assert.equal(decode(minted.at(-1)).worker, 7);
  }
  assertIncreasing(minted);
  assertIncreasing(uuids);
});

test("text of any length comes whole out of a batch", async (t) => {
  const layout = `epoch=${T},worker=0,sequence=14`;
  const ids = await open(t, "fixed:0", { layout, clock: manualClock() });
  assert.deepEqual(
    ids.batchStrings(10_001),
    Array.from({ length: 10_001 }, (_, at) => `${at}`),
  );

  const clock = manualClock(T + 2 ** 41 - 1);
  const last = await open(t, "fixed:7", { layout: `epoch=${T}`, clock });
  assert.deepEqual(last.batchStrings(1), [`${compose(clock.ms, 7, 0, `epoch=${T}`)}`]);
});

test("a batch that begins inside another has a buffer of its own", async (t) => {
  const ids = await open(t, "fixed:7", { layout: "sequence=6" });
  ids.batch(1);
  const [first, second] = await Promise.all([ids.batchAsync(500), ids.batchAsync(500)]);
  assert.equal(new Set([...first, ...second]).size, 1000);
});

test("a count is judged each time that it changes", () => {
  assert.equal(uuid7Batch(3).length, 3);
  for (const count of [-1, -1, 1.5, "3", 10_000_001]) {
    assert.throws(() => uuid7Batch(count), coded("invalid_argument"));
  }
  assert.deepEqual([uuid7Batch(3n).length, uuid7Batch(0).length], [3, 0]);
});

test("importing leaves the WebAssembly's bytes unread", () => {
  function program() {
    const isLoaded = (name) => Object.keys(require.cache).some((file) => file.includes(name));
    const before = [isLoaded("snowmint/dist"), isLoaded("wasm-bytes")];
    require("snowmint").uuid7();
    console.log(`${before} ${isLoaded("wasm-bytes")}`);
  }
  assert.equal(runProgram(program), `true,false ${setting("ENGINE") === "wasm"}`);
});
