import assert from "node:assert/strict";
import { test } from "node:test";
import { Blocks, Snowflake } from "snowmint";
import { runProgram } from "../support/children.mjs";
import { coded, scratchPool } from "../support/common.mjs";

test("a leaser that needs files says to mark the package external", async () => {
  for (const leaser of ["local", scratchPool()]) {
    await assert.rejects(Snowflake.open(leaser), coded("unsupported", "external"));
  }
});

test("a counter is unsupported, and says to mark the package external", async () => {
  await assert.rejects(Blocks.open("local", "tickets"), coded("unsupported", "external"));
  assert.throws(() => Blocks.openSync("local", "tickets", { lazy: true }), coded("unsupported"));
});

test("without secure randomness a UUID is entropy_unavailable", () => {
  function program({ uuid4, uuid7 }) {
    Object.defineProperty(globalThis, "crypto", { value: undefined });
    for (const mint of [uuid7, uuid4]) {
      try {
        mint();
      } catch (error) {
        console.log(error.code);
      }
    }
  }
  assert.equal(runProgram(program), "entropy_unavailable\nentropy_unavailable");
});

test("a full tick ends in an error where every clock is frozen", () => {
  async function program({ Snowflake }) {
    const ids = await Snowflake.open("fixed:7");
    const [wall, monotonic] = [Date.now(), performance.now()];
    Date.now = () => wall;
    performance.now = () => monotonic;
    try {
      ids.batch(10_000);
    } catch (error) {
      console.log(error.code);
    }
  }
  assert.equal(runProgram(program), "sequence_exhausted");
});
