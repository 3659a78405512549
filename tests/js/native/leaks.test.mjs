// Generators that come and go leave nothing behind, in the JavaScript heap or outside it.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { test } from "node:test";
import { runProgram } from "../support/children.mjs";

const ROUNDS = 10;
const GENERATORS_IN_ROUND = 1000;

// A generator that is kept costs over 1,000 bytes, on either side.
const MAX_BYTES_EACH = 200;

// With a young generation of a fixed size, whose growth would look like a leak.
const FLAGS = ["--expose-gc", "--min-semi-space-size=1", "--max-semi-space-size=1"];

/** Prints what the process owns at first, and after each round of generators. */
async function churn({ Snowflake }, { pool, rounds, count }) {
  const { readdirSync } = require("node:fs");
  const { setTimeout: sleep } = require("node:timers/promises");
  const threads = () => readdirSync("/proc/self/task").length;
  async function useOne() {
    const ids = await Snowflake.open(pool);
    await ids.nextAsync();
    await ids.close();
  }
  async function measure() {
    // Only a collection frees a generator's native half.
    for (let pass = 0; pass < 2; pass++) await sleep(10).then(() => gc());
    const { heapUsed: heap, rss: resident } = process.memoryUsage();
    return { threads: threads(), descriptors: readdirSync("/proc/self/fd").length, heap, resident };
  }
  const owned = [await measure()];
  while (owned.length <= rounds) {
    for (let done = 0; done < count; done += 20) {
      await Promise.all(Array.from({ length: 20 }, useOne));
      // Few at a time, so that the allocator has little to fragment.
      if (done % 100 === 0) gc();
    }
    // A thread is listed for a moment after its last step. The limit only ends a failing test.
    for (let look = 0; look < 500 && threads() > owned[0].threads; look++) await sleep(10);
    owned.push(await measure());
  }
  console.log(JSON.stringify(owned));
}

test("10,000 generators leave no thread, descriptor or memory", (t) => {
  // In memory, or the test would wait for the disk 40,000 times.
  const folder = mkdtempSync("/dev/shm/snowmint-");
  t.after(() => rmSync(folder, { recursive: true }));
  const input = { pool: `file://${folder}`, rounds: ROUNDS, count: GENERATORS_IN_ROUND };
  const owned = JSON.parse(runProgram(churn, input, FLAGS));

  for (const kind of ["threads", "descriptors"]) {
    assert.equal(owned.at(-1)[kind], owned[0][kind], kind);
  }
  // A leak grows in every round. Warming up, and an allocator's slack, do so in only some.
  for (const kind of ["heap", "resident"]) {
    const gains = owned.slice(1).map((now, round) => now[kind] - owned[round][kind]);
    t.diagnostic(`${kind}: ${gains}`);
    const third = gains.toSorted((a, b) => a - b)[2];
    assert.ok(third < GENERATORS_IN_ROUND * MAX_BYTES_EACH, `${kind} grew by ${gains} bytes`);
  }
});
