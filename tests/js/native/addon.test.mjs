import assert from "node:assert/strict";
import { appendFileSync, cpSync, writeFileSync } from "node:fs";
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

const PLATFORM = `${process.platform}-${process.arch}`;

/** Prints the engine and any warning, from a copy of the package whose files `change` has seen. */
function engineAfter(change, firstLine = "") {
  const folder = scratchFolder();
  const copy = join(folder, "node_modules/snowmint");
  cpSync("node_modules/snowmint", copy, { recursive: true });
  change(join(copy, "dist/npm"));
  const program = `${firstLine}
    process.on("warning", ({ name, message }) => console.log(name, message));
    const { decode, engine, Snowflake } = require("snowmint");
    console.log(engine(), decode(Snowflake.openSync("fixed:7").next()).worker);`;
  writeFileSync(join(folder, "main.cjs"), program);
  return runNode([join(folder, "main.cjs")], { NO_COLOR: "1" });
}

const spoilAddon = (files) => writeFileSync(join(files, `snowmint.${PLATFORM}.node`), "spoilt");

test("a platform without an addon gets wasm, with a warning that names it", () => {
  const output = engineAfter(() => {}, 'Object.defineProperty(process, "arch", { value: "vax" });');
  assert.match(output, /^wasm 7\nSnowmintWarning .*none for \w+-vax/);
});

test("an addon that does not load gives way to wasm, with a warning", () => {
  assert.match(engineAfter(spoilAddon), /^wasm 7\nSnowmintWarning .*did not load/);
});

test("the addon for musl is tried when the one for glibc does not load", () => {
  const output = engineAfter((files) => {
    cpSync(join(files, `snowmint.${PLATFORM}.node`), join(files, "other.node"));
    spoilAddon(files);
    const row = `module.exports["${PLATFORM}-musl"] = () => require("./other.node");`;
    appendFileSync(join(files, "addons.cjs"), row);
  });
  assert.equal(output, "native 7");
});

test("a process outlives the threads that alone had loaded the addon", () => {
  async function program(_, pool) {
    const { Worker } = require("node:worker_threads");
    const mint = `require("snowmint").setLogger(() => {});
      require("snowmint").Snowflake.openSync("${pool}").next()`;
    for (let round = 0; round < 5; round++) {
      await require("node:events").once(new Worker(mint, { eval: true }), "exit");
    }
    console.log("alive");
  }
  assert.equal(runProgram(program, scratchPool()), "alive");
});

// A store's thread can outlive the thread that opened its generator.
test("the addon stays loaded after the only thread that used it has ended", () => {
  const program = `
    const { Worker } = require("node:worker_threads");
    new Worker('require("snowmint").uuid7()', { eval: true }).on("exit", () => {
      // glibc puts off unloading until it next closes a library, as Node does with this one.
      assert.throws(() => process.dlopen({ exports: {} }, "libutil.so.1"), /self-register/);
      console.log(process.report.getReport().sharedObjects.join("\\n"));
    });`;
  assert.match(runNode(["--eval", program]), /snowmint\.[\w-]+\.node$/m);
});
