// The package as a guest: exits, garbage collection and threads.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runProgram, runThread } from "../support/children.mjs";
import { assertIncreasing, setting } from "../support/common.mjs";

async function holdLease({ Snowflake }, { ending, asynchronous }) {
  const { writeSync } = require("node:fs");
  const answer = (lease) => (asynchronous ? Promise.resolve(lease) : lease);
  let released = false;
  const leaser = {
    acquire: ({ nowMs, untilMs }) => answer({ worker: 3, notBeforeMs: nowMs, notAfterMs: untilMs }),
    renew: (lease, { untilMs }) => answer({ ...lease, notAfterMs: untilMs }),
    release() {
      released = true;
      writeSync(1, "released\n");
    },
  };
  globalThis.ids = await Snowflake.open(leaser);
  globalThis.ids.next();
  if (ending === "exit") process.exit();
  if (ending === "throw") {
    process.on("exit", () => Object.assign(process, { exitCode: 0 }));
    throw new Error("uncaught");
  }
  if (ending === "drop") {
    globalThis.ids = undefined;
    for (let round = 0; round < 500 && !released; round++) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      globalThis.gc();
    }
    writeSync(1, "still running\n");
  }
}

test("a program that runs out of work ends, and releases its lease", () => {
  assert.equal(runProgram(holdLease, {}), "released");
});

test("process.exit releases the lease", () => {
  assert.equal(runProgram(holdLease, { ending: "exit" }), "released");
});

test("an uncaught error releases the lease", () => {
  assert.equal(runProgram(holdLease, { ending: "throw" }), "released");
});

test("a prepended exit listener can still mint", () => {
  function program({ Snowflake, decode }) {
    const ids = Snowflake.openSync("fixed:7");
    process.prependListener("exit", () => console.log(`${decode(ids.next()).worker}`));
  }
  assert.equal(runProgram(program), "7");
});

test("a generator that is garbage collected releases its lease", () => {
  const output = runProgram(holdLease, { ending: "drop" }, ["--expose-gc"]);
  assert.equal(output, "released\nstill running");
});

test("an asynchronous leaser keeps no process alive, and its lease is left to expire", () => {
  assert.equal(runProgram(holdLease, { asynchronous: true }), "");
});

test("a detached method keeps its generator from being collected", () => {
  async function program({ Snowflake, decode }) {
    const { next } = await Snowflake.open("fixed:7");
    for (let round = 0; round < 5; round++) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      globalThis.gc();
    }
    console.log(`${decode(next()).worker}`);
  }
  assert.equal(runProgram(program, null, ["--expose-gc"]), "7");
});

test("a pending call keeps the process alive until it has its IDs", () => {
  async function program({ Snowflake }) {
    const ids = await Snowflake.open("fixed:7", { layout: "sequence=2" });
    console.log(`${(await ids.batchAsync(100)).length}`);
  }
  assert.equal(runProgram(program), "100");
});

test("many generators share one exit hook", () => {
  function program({ Snowflake }) {
    const before = process.listenerCount("exit");
    globalThis.all = Array.from({ length: 20 }, (_, at) => Snowflake.openSync(`fixed:${at}`));
    console.log(`${process.listenerCount("exit") - before}`);
  }
  assert.equal(runProgram(program), "1");
});

test("threads mint at once without a repeat, each on its own clock", async () => {
  async function program({ Snowflake, engine, uuid7 }, worker) {
    const ids = await Snowflake.open(`fixed:${worker}`, { clock: () => Date.now() });
    const mint = (next) => Array.from({ length: 20_000 }, () => next());
    return { engine: engine(), uuids: mint(uuid7), snowflakes: mint(ids.next) };
  }
  const threads = await Promise.all([1, 2, 3, 4].map((worker) => runThread(program, worker)));
  for (const { engine, uuids, snowflakes } of threads) {
    assert.equal(engine, setting("ENGINE"));
    assertIncreasing(uuids);
    assertIncreasing(snowflakes);
  }
  const all = threads.flatMap(({ uuids, snowflakes }) => [...uuids, ...snowflakes]);
  assert.equal(new Set(all).size, 160_000);
});
