// Runs against an addon built with `test-hooks`, in which `uuid4`, `stats` and batches panic.

import assert from "node:assert/strict";
import { test } from "node:test";
import { uuid4, uuid7 } from "snowmint";
import { assertIncreasing, coded, open, UUID7 } from "../support/common.mjs";

test("a panic in a function arrives as `internal`, and the process lives on", () => {
  assert.throws(uuid4, coded("internal"));
  assert.match(uuid7(), UUID7);
});

test("a panic in a method arrives as `internal`, and the generator lives on", async (t) => {
  const ids = await open(t, "fixed:7");
  const before = ids.next();
  assert.throws(ids.stats, coded("internal"));
  assert.throws(() => ids.batch(1), coded("internal"));
  await assert.rejects(ids.batchAsync(1), coded("internal"));
  assertIncreasing([before, ids.next()]);
});
