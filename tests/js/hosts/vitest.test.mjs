import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";

const require = createRequire(import.meta.url);
const manifest = require.resolve("vitest/package.json");

test(`Vitest ${require(manifest).version} gets the native engine with no configuration`, () => {
  const args = ["run", "--reporter=json", "--testTimeout=60000", "fixtures/vitest.spec.mjs"];
  const report = JSON.parse(runNode([join(dirname(manifest), "vitest.mjs"), ...args]));
  assert.equal(report.numPassedTests, 2);
});
