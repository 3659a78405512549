// Leases kept in a folder, which only the native engine has.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { compose, decode, Snowflake } from "snowmint";
import { runProgram, runThread, startProgram } from "../support/children.mjs";
import {
  assertIncreasing,
  coded,
  manualClock,
  open,
  scratchFolder,
  scratchPool,
  until,
} from "../support/common.mjs";

// The first span outlasts the time-out, so the worker is available only if it was released.
const ONE_WORKER = { workers: "0", leaseTtlMs: 60_000, acquireTimeoutMs: 3000 };

async function mintOne({ Snowflake }, { pool, options }) {
  globalThis.ids = await Snowflake.open(pool, options);
  return globalThis.ids.next();
}

async function mintOnDemand({ Snowflake }, { pool, options }) {
  const ids = await Snowflake.open(pool, options);
  const mint = () => {
    try {
      console.log(ids.nextString());
    } catch (error) {
      console.log(error.code);
    }
  };
  console.log(String(await ids.nextAsync()));
  process.stdin.on("data", mint);
}

test("`local` keeps its pool in SNOWMINT_STATE_DIR", async (t) => {
  const folder = scratchFolder();
  process.env.SNOWMINT_STATE_DIR = folder;
  const ids = await open(t, "local");
  assert.equal(decode(ids.next()).worker, ids.stats().worker);
  assert.ok(ids.stats().leaser.includes(folder));
  assert.notDeepEqual(readdirSync(folder), []);
});

test("a third generator on two workers gets no_free_worker", async (t) => {
  const [pool, options] = [scratchPool(), { ...ONE_WORKER, workers: "0-1" }];
  const holders = [await open(t, pool, options), await open(t, pool, options)];
  assert.deepEqual(holders.map((ids) => ids.stats().worker).sort(), [0, 1]);
  await assert.rejects(Snowflake.open(pool, options), coded("no_free_worker"));
  assert.throws(() => Snowflake.openSync(pool, options), coded("no_free_worker"));
});

test("open lets the event loop run while it waits for a worker", async (t) => {
  const pool = scratchPool();
  const holder = await open(t, pool, { workers: "0" });
  const before = holder.next();
  setTimeout(holder.close, 50);
  const ids = await open(t, pool, { workers: "0" });
  assertIncreasing([before, ids.next()]);
});

test("a generator for each call gives increasing IDs on one worker", async () => {
  const pool = scratchPool();
  const minted = [];
  for (let call = 0; call < 2000; call++) {
    const ids = await Snowflake.open(pool, ONE_WORKER);
    minted.push(ids.next());
    await ids.close();
  }
  assertIncreasing(minted);
});

test("a lease is renewed while the event loop is blocked", async (t) => {
  const ids = await open(t, scratchPool(), { leaseTtlMs: 300 });
  const [nap, deadline] = [new Int32Array(new SharedArrayBuffer(4)), Date.now() + 20_000];
  while (ids.stats().renewals < 3 && Date.now() < deadline) Atomics.wait(nap, 0, 0, 10);
  assert.ok(ids.stats().renewals >= 3);
});

test("a lease in a folder is renewed by an injected clock's time", async (t) => {
  const clock = manualClock(Date.now());
  const ids = await open(t, scratchPool(), { clock, workers: "4", maxClockSkewMs: 0 });
  clock.ms += 60_000;
  assert.equal(await ids.nextAsync(), compose(clock.ms, 4, 0));
});

test("a clock far from the system's gets no lease", async () => {
  const opening = Snowflake.open(scratchPool(), { clock: () => Date.now() + 3_600_000 });
  await assert.rejects(opening, coded("clock_skew"));
});

test("a lazy generator's first synchronous call waits for the lease", async (t) => {
  const lazy = () => open(t, scratchPool(), { lazy: true, workers: "4" });
  assert.equal(decode((await lazy()).next()).worker, 4);
  assert.equal(decode((await lazy()).batchStrings(2)[1]).worker, 4);
  const ids = await lazy();
  assert.equal(ids.tryNext(), null);
  await until(() => ids.stats().worker === 4);
});

test("the first `next` after a freeze that outlasts the span gives an ID", async (t) => {
  function program({ Snowflake }, pool) {
    const ids = Snowflake.openSync(pool, { leaseTtlMs: 300 });
    for (let round = 0; round < 4; round++) {
      console.log(ids.nextString());
      process.kill(process.pid, "SIGSTOP");
    }
  }
  const { child, nextLine } = startProgram(t, program, scratchPool());
  const minted = [];
  while (minted.length < 4) {
    minted.push(BigInt(await nextLine()));
    await until(() => readFileSync(`/proc/${child.pid}/status`, "utf8").includes("(stopped)"));
    await sleep(400);
    child.kill("SIGCONT");
  }
  assertIncreasing(minted);
});

test("a process that ends without closing frees its worker", async (t) => {
  const pool = scratchPool();
  runProgram(mintOne, { pool, options: ONE_WORKER });
  assert.equal((await open(t, pool, ONE_WORKER)).stats().worker, 0);
});

test("a thread that ends without closing frees its worker", async (t) => {
  const pool = scratchPool();
  const before = await runThread(mintOne, { pool, options: ONE_WORKER });
  assertIncreasing([before, (await open(t, pool, ONE_WORKER)).next()]);
});

test("a thread that is terminated in mid-mint frees its worker", async (t) => {
  function program() {
    const { parentPort, workerData } = require("node:worker_threads");
    const options = { ...workerData.options, clock: Date.now };
    const ids = require("snowmint").Snowflake.openSync(workerData.pool, options);
    parentPort.postMessage(ids.next());
    for (;;) ids.batch(1000);
  }
  const workerData = { pool: scratchPool(), options: ONE_WORKER };
  const thread = new Worker(`(${program})()`, { eval: true, workerData });
  const [before] = await once(thread, "message");
  await thread.terminate();
  assertIncreasing([before, (await open(t, workerData.pool, ONE_WORKER)).next()]);
});

test("a killed process keeps its worker until its span ends", async (t) => {
  const pool = scratchPool();
  const { child, nextLine } = startProgram(t, mintOnDemand, { pool, options: ONE_WORKER });
  await nextLine();
  child.kill("SIGKILL");
  await once(child, "exit");
  const opening = Snowflake.open(pool, { ...ONE_WORKER, acquireTimeoutMs: 500 });
  await assert.rejects(opening, coded("no_free_worker"));
});

test("after a crash and a clock set back, new IDs are above the old", async (t) => {
  const [pool, options] = [scratchPool(), { workers: "0", leaseTtlMs: 1000 }];
  const { child, nextLine } = startProgram(t, mintOnDemand, { pool, options });
  const before = BigInt(await nextLine());
  child.kill("SIGKILL");
  const offsetMs = decode(before).timestampMs - 50 - Date.now();
  const ids = await open(t, pool, { ...options, clock: () => Date.now() + offsetMs });
  assertIncreasing([before, await ids.nextAsync()]);
});

test("a process paused past its span mints nothing on the worker that it lost", async (t) => {
  const [pool, options] = [scratchPool(), { workers: "0", leaseTtlMs: 1000 }];
  const impatient = { ...options, acquireTimeoutMs: 500 };
  const { child, nextLine } = startProgram(t, mintOnDemand, { pool, options: impatient });
  assert.match(await nextLine(), /^\d+$/);
  child.kill("SIGSTOP");
  await open(t, pool, { ...options, leaseTtlMs: 60_000 });
  child.kill("SIGCONT");
  child.stdin.write("\n");
  assert.equal(await nextLine(), "lease_expired");
});

test("threads share one register of fixed workers", async (t) => {
  await open(t, "fixed:7");
  await assert.rejects(runThread(mintOne, { pool: "fixed:7" }), { code: "invalid_argument" });
});
