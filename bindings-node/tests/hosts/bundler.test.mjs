import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { bundle } from "../support/bundlers.mjs";
import { runNode } from "../support/children.mjs";
import { scratchFolder } from "../support/common.mjs";

async function runBundled(isExternal) {
  const script = await bundle("hosts/fixtures/service.mjs", { forNode: true, isExternal });
  writeFileSync("service.cjs", script);
  return runNode(["service.cjs"], { SNOWMINT_STATE_DIR: scratchFolder() });
}

test("a service that bundles the package gets wasm, and is told the remedy", async () => {
  assert.match(await runBundled(false), /^wasm .*external/);
});

test("a service that marks the package external gets the native engine", async () => {
  assert.equal(await runBundled(true), "native opened");
});
