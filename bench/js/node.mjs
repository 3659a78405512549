// Measures the engine that this process gets. Its arguments: that engine, and the runtime's name.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import FlakeId from "flake-idgen";
import nodejsSnowflake from "nodejs-snowflake";
import { engine, Snowflake, typeid, uuid7 } from "snowmint";
import { typeidUnboxed } from "typeid-js";
import { typeid as uniku } from "uniku/typeid";
import { BURST, Races, texts, values } from "./race.mjs";
import {
  openWide,
  raceBatches,
  raceDecoding,
  snowflakeRivals,
  uuidRivals,
  WIDE_LAYOUT,
} from "./rivals.mjs";

const MILLION = 1_000_000;

const [wantedEngine, runtime] = process.argv.slice(2);
assert.equal(engine(), wantedEngine, "run: cargo xtask bench node");
const races = new Races(runtime);

function growth(work, loop) {
  loop(10 * MILLION);
  const early = process.memoryUsage.rss();
  loop(100 * MILLION);
  const grownKb = Math.max(process.memoryUsage.rss() - early, 0) / 1024;
  races.report(`${work}, memory`, "kB", "ours", "growth", [grownKb]);
}

/** Races a generator in its first million IDs against one past its tenth. */
async function ageing(old) {
  const young = await openWide("fixed:2");
  races.race("Snowflake, long runs", [
    ["ours", "1 million", values(() => young.next())],
    ["ours", "10 million", values(() => old.next())],
  ]);
  await young.close();
}

/** What `program` prints. It is a file, so that Node's loader has started as it has for a user. */
function numbersOf(program, ending = "cjs") {
  const flags = process.execArgv.filter((flag) => flag === "--no-addons");
  writeFileSync(`program.${ending}`, program);
  return JSON.parse(execFileSync(process.execPath, [...flags, `program.${ending}`]));
}

function oneBatch() {
  const cost = (count) =>
    numbersOf(`
      const ids = require("snowmint").Snowflake.openSync("fixed:1", { layout: "${WIDE_LAYOUT}" });
      ids.batch(10_000);
      const [bytes, start] = [process.memoryUsage.rss(), performance.now()];
      const { length } = ids.batch(${count});
      const totals = [(performance.now() - start) * 1e6, process.memoryUsage.rss() - bytes];
      console.log(JSON.stringify(totals.map((total) => total / length)));`);
  const rounds = Array.from({ length: 7 }, () => [MILLION, 10 * MILLION].map(cost));
  for (const [size, name] of ["1 million", "10 million"].entries()) {
    const [times, sizes] = [0, 1].map((part) => rounds.map((round) => round[size][part]));
    races.report("one batch", "ns", "ours", name, times);
    races.report("one batch, memory", "bytes", "ours", name, sizes);
  }
}

async function fullTicks() {
  const ids = await Snowflake.open("fixed:1");
  const buffer = new BigUint64Array(MILLION);
  const runs = Array.from({ length: 9 }, () => {
    const [start, busy] = [performance.now(), process.cpuUsage()];
    ids.fill(buffer);
    const [ms, { user, system }] = [performance.now() - start, process.cpuUsage(busy)];
    return [buffer.length / ms / 1e3, (user + system) / ms / 10];
  });
  const [rates, shares] = [0, 1].map((part) => runs.map((run) => run[part]));
  races.report("full ticks, rate", "million/s", "ours", "fill", rates);
  races.report("full ticks, processor", "% of a core", "ours", "fill", shares);
  await ids.close();
}

/** A new generator in each round, since one that has used up its lead waits as any other does. */
async function burst() {
  // The wasm engine has no folders. No ID leaves the benchmark, so nothing needs a record.
  const grant = ({ nowMs, untilMs }) => ({ worker: 1, notBeforeMs: nowMs, notAfterMs: untilMs });
  const leaser = { acquire: grant, renew: (_, request) => grant(request), release() {} };
  const rivals = [
    ["running ahead", { maxAheadMs: 1000 }, []],
    ["wide layout", { layout: WIDE_LAYOUT }, []],
  ];
  for (let round = 0; round < 21; round++) {
    for (const [, options, samples] of rivals) {
      const ids = await Snowflake.open(leaser, options);
      const [loop, start] = [values(ids.next), performance.now()];
      loop(MILLION);
      samples.push(((performance.now() - start) * 1e6) / MILLION);
      await ids.close();
    }
  }
  for (const [name, , samples] of rivals) {
    races.report("burst of a million", "ns", "ours", name, samples);
  }
}

function startUp() {
  const programs = [
    ["require", "cjs", 'require("snowmint")'],
    ["import", "mjs", 'await import("snowmint")'],
  ];
  for (const [name, ending, code] of programs) {
    const timed = `const start = performance.now(); ${code}; const ms = performance.now() - start;`;
    const ms = () => numbersOf(`${timed} console.log(String(ms));`, ending);
    races.report("start", "ms", "ours", name, Array.from({ length: 21 }, ms));
  }
}

const ids = await openWide();
// First, while the peers have left no garbage whose collection could hide a leak.
growth("Snowflake", values(ids.next));
growth("UUIDv7 text", texts(uuid7));
await ageing(ids);
races.race("UUIDv7 text", uuidRivals);
races.raceAfterSleep("UUIDv7 text", uuidRivals);
races.race("TypeID", [
  ["ours", "typeid", texts(() => typeid("user"))],
  ["peer", "typeid-js", texts(() => typeidUnboxed("user")), BURST / 10],
  ["peer", "uniku", texts(() => uniku("user"))],
]);
const [flake, nodejs] = [new FlakeId(), new nodejsSnowflake.Snowflake()];
const snowflakes = snowflakeRivals(ids);
races.race("Snowflake", [
  ...snowflakes,
  ["peer", "flake-idgen", values(() => flake.next())],
  ["peer", "nodejs-snowflake", values(() => nodejs.getUniqueID())],
  ["other", "Date.now alone", values(() => Date.now())],
]);
races.raceAfterSleep("Snowflake", snowflakes);
raceBatches(races, ids);
raceDecoding(races);
await ids.close();
oneBatch();
await fullTicks();
await burst();
startUp();
console.log(races.lines.join("\n"));
