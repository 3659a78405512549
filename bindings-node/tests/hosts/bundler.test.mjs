import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";
import { scratchFolder } from "../support/common.mjs";
import { bundle } from "../support/tools.mjs";

const SERVICE = `
  import { engine, Snowflake } from "snowmint";
  Snowflake.open("local").then(
    () => console.log(engine(), "opened"),
    (error) => console.log(engine(), error.message),
  );`;

function runBundled(options) {
  writeFileSync("service.mjs", bundle(SERVICE, { platform: "node", ...options }));
  return runNode(["service.mjs"], { SNOWMINT_STATE_DIR: scratchFolder() });
}

test("a service that bundles the package gets wasm, and is told the remedy", () => {
  assert.match(runBundled({}), /^wasm .*external/);
});

test("a service that marks the package external gets the native engine", () => {
  assert.equal(runBundled({ external: ["snowmint"] }), "native opened");
});
