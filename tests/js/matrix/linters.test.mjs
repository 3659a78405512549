import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../support/children.mjs";
import { setting } from "../support/common.mjs";

const linter = (name) => `../node_modules/.bin/${name}`;

test("publint has nothing to say of the tarball", () => {
  assert.match(run(linter("publint"), ["run", setting("TARBALL"), "--strict"]), /All good/);
});

test("attw finds the right types for each entry, however it is resolved", () => {
  const report = run(linter("attw"), [setting("TARBALL"), "--no-definitely-typed"]);
  assert.match(report, /No problems found/);
  assert.match(report, /snowmint\/uuid\/js/);
});
