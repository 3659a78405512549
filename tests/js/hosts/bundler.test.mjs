import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { bundle } from "../support/bundlers.mjs";
import { runNode } from "../support/children.mjs";
import { scratchFolder } from "../support/common.mjs";
import { requireTool } from "../support/tools.mjs";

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

test("a bundler that asks for addons can follow the package to its own", () => {
  const [stdin, outfile] = [
    { contents: 'import { engine } from "snowmint"; console.log(engine())', resolveDir: "." },
    `${scratchFolder()}/service.cjs`,
  ];
  const forAddons = { platform: "node", conditions: ["node-addons"], loader: { ".node": "copy" } };
  requireTool("esbuild").buildSync({ stdin, outfile, bundle: true, ...forAddons });
  assert.equal(runNode([outfile]), "native");
});

test("a page gets the whole UUID entry in 10 KB, gzipped", () => {
  const stdin = { contents: 'export * from "snowmint/uuid"', resolveDir: process.cwd() };
  const options = { stdin, bundle: true, minify: true, format: "esm", write: false };
  const [{ text }] = requireTool("esbuild").buildSync(options).outputFiles;
  assert.match(text, /getRandomValues/);
  assert.ok(gzipSync(text).length <= 10_000, `${gzipSync(text).length} bytes`);
});
