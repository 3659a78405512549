import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";
import { scratchFolder } from "../support/common.mjs";

const jest = createRequire(import.meta.url).resolve("jest/bin/jest");

for (const [testEnvironment, engine] of [
  ["jsdom", "wasm"],
  ["node", "native"],
]) {
  test(`the package works in Jest's ${testEnvironment} environment, with fake timers`, () => {
    const config = JSON.stringify({
      testEnvironment,
      testMatch: ["**/fixtures/jest.cjs"],
      fakeTimers: { enableGlobally: true },
      globals: { EXPECTED_ENGINE: engine },
      cacheDirectory: scratchFolder(),
      transform: {},
      watchman: false,
    });
    const report = JSON.parse(runNode([jest, "--config", config, "--json"]));
    assert.equal(report.numPassedTests, 10);
  });
}
