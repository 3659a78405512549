// What most tests need: inputs from `cargo xtask test`, assertions and short-lived generators.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Snowflake, SnowmintError } from "snowmint";

/** An instant inside every preset layout. */
export const T = 1718150400000;
export const UUID7 = /^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
export const UUID4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

/** A value that the task runner passes in. */
export function setting(name) {
  const variable = `TEST_${name}`;
  return process.env[variable] ?? assert.fail(`${variable} is unset; run: cargo xtask test node`);
}

export function tableCases() {
  return JSON.parse(readFileSync(join(setting("REPOSITORY"), "tests/vectors.json"))).cases;
}

/** A validator for `assert.throws` and `assert.rejects`. */
export function coded(code, ...mentions) {
  return (error) => {
    assert.ok(error instanceof SnowmintError, error);
    assert.equal(error.code, code, error);
    for (const text of mentions) assert.ok(error.message.includes(text), error);
    return true;
  };
}

export function assertIncreasing(ids) {
  assert.ok(ids.length > 1);
  const index = ids.findIndex((id, at) => at > 0 && !(ids[at - 1] < id));
  assert.equal(index, -1, `${ids[index]} follows ${ids[index - 1]}`);
}

/** Waits for background work. The deadline only turns a hang into a failure. */
export async function until(condition) {
  const deadline = performance.now() + 20_000;
  while (!(await condition())) {
    assert.ok(performance.now() < deadline, `never true: ${condition}`);
    await sleep(5);
  }
}

/** A clock function whose reading is its `ms` property. */
export function manualClock(ms = T) {
  const clock = Object.assign(() => clock.ms, { ms });
  return clock;
}

/** A generator that is closed when test `t` ends. */
export async function open(t, leaser, options) {
  const ids = await Snowflake.open(leaser, options);
  t.after(() => ids.close());
  return ids;
}

let scratchRoot;

/** An empty folder that outlives every generator of the test file. */
export function scratchFolder() {
  if (scratchRoot === undefined) {
    scratchRoot = mkdtempSync(join(tmpdir(), "snowmint-"));
    process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));
  }
  return mkdtempSync(join(scratchRoot, "case-"));
}

/** The leaser string of a new, empty pool. */
export function scratchPool() {
  return pathToFileURL(scratchFolder()).href;
}
