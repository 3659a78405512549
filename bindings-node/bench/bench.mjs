// Measures the engine that this process gets against the npm peers, as tab-separated lines.

import assert from "node:assert/strict";
import crypto from "node:crypto";
import { Snowflake as SapphireSnowflake } from "@sapphire/snowflake";
import FlakeId from "flake-idgen";
import nodejsSnowflake from "nodejs-snowflake";
import { engine, Snowflake, uuid7 } from "snowmint";
import { v7 } from "uuid";
import { uuidv7 } from "uuidv7";

const ROUNDS = 9;
const BURSTS = 30;
/** Fits one tick of a peer's 12-bit sequence, so that no contender waits or fails. */
const BURST = 4000;
/** Has room for more IDs in a tick than a thread can ask for. */
const WIDE_LAYOUT = "worker=2,sequence=20";
const BATCH = 10_000;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const print = (kind, work, ...fields) =>
  console.log([kind, `Node ${work} (${engine()})`, ...fields].join("\t"));
const ownLoops = (key) => import(`./loops.mjs?${encodeURIComponent(key)}`);

function elapsedNs(action) {
  const start = process.hrtime.bigint();
  action();
  return Number(process.hrtime.bigint() - start);
}

function burstNsPerId(loop, mint) {
  const lastTick = Date.now();
  while (Date.now() === lastTick);
  return elapsedNs(() => loop(mint, BURST)) / BURST;
}

async function compare(work, loopName, contenders) {
  const entries = [];
  for (const [role, name, mint] of contenders) {
    entries.push({ role, name, mint, loop: (await ownLoops(work + name))[loopName], rounds: [] });
  }
  // One more round than is kept: the first warms the compiler up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { loop, mint, rounds } of entries) {
      let total = 0;
      for (let burst = 0; burst < BURSTS; burst++) total += burstNsPerId(loop, mint);
      rounds.push(total / BURSTS);
    }
  }
  for (const { role, name, rounds } of entries) {
    print("time", work, role, name, median(rounds.slice(1)).toFixed(1));
  }
}

async function batchRate() {
  const ids = await Snowflake.open("fixed:1");
  const buffer = new BigUint64Array(1 << 20);
  // In one huge array, the collector's pauses would cost ticks.
  const batches = () => {
    for (let left = buffer.length; left > 0; left -= BATCH) ids.batch(Math.min(left, BATCH));
  };
  for (const [work, mint] of [
    ["Snowflake fill", () => ids.fill(buffer)],
    [`Snowflake batch(${BATCH})`, batches],
  ]) {
    const rate = () => (buffer.length * 1e9) / elapsedNs(mint);
    print("rate", work, Math.round(median(Array.from({ length: 5 }, rate))));
  }
  await ids.close();
}

async function memory(work, mint) {
  const { mintValues } = await ownLoops(`memory ${work}`);
  const residentKbAfter = (count) => {
    mintValues(mint, count);
    return Math.round(process.memoryUsage.rss() / 1024);
  };
  print("memory", work, residentKbAfter(10_000_000), residentKbAfter(100_000_000));
}

assert.equal(engine(), process.argv[2], "run: cargo xtask bench node");
const wide = await Snowflake.open("fixed:1", { layout: WIDE_LAYOUT });
const flake = new FlakeId();
const sapphire = new SapphireSnowflake(1704067200000n);
const nodejs = new nodejsSnowflake.Snowflake();

// First, while the peers have left no garbage whose collection could hide a leak.
await memory("Snowflake", wide.next);
await memory("UUIDv7 text", uuid7);
await compare("UUIDv7 text", "mintTexts", [
  ["ours", "snowmint", uuid7],
  ["peer", "uuidv7", uuidv7],
  ["peer", "uuid", v7],
  ...(crypto.randomUUIDv7 ? [["peer", "crypto.randomUUIDv7", crypto.randomUUIDv7]] : []),
  ["reference", "crypto.randomUUID (version 4)", crypto.randomUUID],
]);
await compare("Snowflake", "mintValues", [
  ["ours", "snowmint", () => wide.next()],
  ["peer", "flake-idgen", () => flake.next()],
  ["peer", "@sapphire/snowflake", () => sapphire.generate()],
  ["peer", "nodejs-snowflake", () => nodejs.getUniqueID()],
]);
await batchRate();
await wide.close();
