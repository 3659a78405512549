// Every `js` block of the README and the manual is a whole program that must succeed.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";
import { scratchFolder, setting } from "../support/common.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

const NODE_IN_SAMPLES = "http://127.0.0.1:8080";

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
  test(`the sample at ${page}:${line} runs`, async (t) => {
    const file = `samples/${number}.${code.includes("require(") ? "cjs" : "mjs"}`;
    const url = code.includes(NODE_IN_SAMPLES) ? (await startNode(t)).url : NODE_IN_SAMPLES;
    writeFileSync(file, code.replaceAll(NODE_IN_SAMPLES, url));
    runNode([file], { SNOWMINT_STATE_DIR: scratchFolder(), SNOWMINT_TOKEN: TOKEN });
  });
}
