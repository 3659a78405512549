// Every `js` block of the README and the manual is a whole program that must succeed.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";
import { scratchFolder, setting } from "../support/common.mjs";

const root = setting("REPOSITORY");
const manual = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...manual.map((name) => `docs/${name}`)];

const samples = pages.flatMap((page) => {
  const text = readFileSync(join(root, page), "utf8");
  return [...text.matchAll(/^```js\n(.*?)^```$/gms)].map(({ 1: code, index }) => {
    return { page, code, line: text.slice(0, index).split("\n").length };
  });
});

test("the README and the JavaScript page have samples", () => {
  for (const page of ["README.md", "docs/javascript.md"]) {
    assert.ok(
      samples.some((sample) => sample.page === page),
      page,
    );
  }
});

mkdirSync("samples", { recursive: true });
for (const [number, { page, line, code }] of samples.entries()) {
  test(`the sample at ${page}:${line} runs`, () => {
    const file = `samples/${number}.${code.includes("require(") ? "cjs" : "mjs"}`;
    writeFileSync(file, code);
    runNode([file], { SNOWMINT_STATE_DIR: scratchFolder() });
  });
}
