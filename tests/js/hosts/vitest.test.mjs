import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";

const folder = dirname(createRequire(import.meta.url).resolve("vitest/package.json"));

test("Vitest gets the native engine with no configuration", () => {
  const args = ["run", "--reporter=json", "--testTimeout=60000", "fixtures/vitest.spec.mjs"];
  assert.equal(JSON.parse(runNode([join(folder, "vitest.mjs"), ...args])).numPassedTests, 2);
});
