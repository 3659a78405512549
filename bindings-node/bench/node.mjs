// Measures the engine that this process gets. Its arguments: that engine, and the runtime's name.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import FlakeId from "flake-idgen";
import nodejsSnowflake from "nodejs-snowflake";
import { engine, Snowflake, uuid7 } from "snowmint";
import { Races, texts, values } from "./race.mjs";
import { openWide, raceBatches, raceDecoding, raceSnowflakes, raceUuids } from "./rivals.mjs";

const MILLION = 1_000_000;

const [wantedEngine, runtime] = process.argv.slice(2);
assert.equal(engine(), wantedEngine, "run: cargo xtask bench node");
const races = new Races(runtime);

function growth(work, loop) {
  loop(10 * MILLION);
  const early = process.memoryUsage.rss();
  const rivals = [
    ["ours", "1 million", loop, MILLION],
    ["ours", "10 million", loop, 10 * MILLION],
  ];
  races.race(`${work}, long runs`, rivals, 7, 0);
  const grownKb = Math.max(process.memoryUsage.rss() - early, 0) / 1024;
  races.report(`${work}, memory`, "kB", "ours", "growth", [grownKb]);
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

/** Each in a new process, from a file, so that Node's loader has started as it has in a program. */
function startUp() {
  const programs = [
    ["require", "cjs", 'require("snowmint")'],
    ["import", "mjs", 'await import("snowmint")'],
    ["and a first ID", "cjs", 'require("snowmint").uuid7()'],
  ];
  const flags = process.execArgv.filter((flag) => flag === "--no-addons");
  for (const [name, ending, code] of programs) {
    const timed = `const start = performance.now(); ${code}; const ms = performance.now() - start;`;
    writeFileSync(`start.${ending}`, `${timed} console.log(String(ms));`);
    const ms = () => Number(execFileSync(process.execPath, [...flags, `start.${ending}`]));
    races.report("start", "ms", "ours", name, Array.from({ length: 21 }, ms));
  }
}

const ids = await openWide();
// First, while the peers have left no garbage whose collection could hide a leak.
growth("Snowflake", values(ids.next));
growth("UUIDv7 text", texts(uuid7));
raceUuids(races);
const [flake, nodejs] = [new FlakeId(), new nodejsSnowflake.Snowflake()];
raceSnowflakes(races, ids, [
  ["peer", "flake-idgen", values(() => flake.next())],
  ["peer", "nodejs-snowflake", values(() => nodejs.getUniqueID())],
]);
raceBatches(races, ids);
raceDecoding(races);
await ids.close();
await fullTicks();
startUp();
console.log(races.lines.join("\n"));
