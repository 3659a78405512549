import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import { runNode, runProgram } from "../support/children.mjs";
import { assertIncreasing, scratchFolder, scratchPool } from "../support/common.mjs";

test("UUIDs increase across both entries", () => {
  const entries = [snowmint, uuidEntry];
  assertIncreasing(Array.from({ length: 10_000 }, (_, at) => entries[at % 2].uuid7()));
});

test("an addon for another platform gives way to wasm, with a warning", () => {
  const folder = scratchFolder();
  const copy = join(folder, "node_modules/snowmint");
  cpSync("node_modules/snowmint", copy, { recursive: true });
  writeFileSync(join(copy, "dist/npm/snowmint.node"), "not for this machine");
  const program = `
    process.on("warning", ({ name, message }) => console.log(name, message));
    console.log(require("snowmint").engine());`;
  writeFileSync(join(folder, "main.cjs"), program);
  assert.match(runNode([join(folder, "main.cjs")]), /^wasm\nSnowmintWarning .*did not load/);
});

test("a process outlives the threads that alone had loaded the addon", () => {
  async function program(_, pool) {
    const { Worker } = require("node:worker_threads");
    const mint = `require("snowmint").Snowflake.openSync("${pool}").next()`;
    for (let round = 0; round < 5; round++) {
      await require("node:events").once(new Worker(mint, { eval: true }), "exit");
    }
    console.log("alive");
  }
  assert.equal(runProgram(program, scratchPool()), "alive");
});
