import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { bundle } from "../support/bundlers.mjs";
import { runNode } from "../support/children.mjs";
import { scratchFolder, setting } from "../support/common.mjs";
import { settingFor } from "../support/deployments.mjs";
import { requireTool } from "../support/tools.mjs";

/** What `support/bundlers.mjs` sets for `isExternal`. */
const SETTINGS = {
  esbuild: ["esbuild", "--external:snowmint"],
  vite: ["Vite", 'ssr: { external: ["snowmint"] }'],
  webpack: ["webpack", 'externals: { snowmint: "commonjs snowmint" }'],
};

async function runBundled(isExternal) {
  const script = await bundle("hosts/fixtures/service.mjs", { forNode: true, isExternal });
  writeFileSync("service.cjs", script);
  return runNode(["service.cjs"], { SNOWMINT_STATE_DIR: scratchFolder() });
}

test("a service that bundles the package gets wasm, and is told the remedy", async () => {
  const output = await runBundled(false);
  assert.match(output, /^wasm /);
  const [tool, line] = SETTINGS[setting("BUNDLER")];
  assert.equal(settingFor(tool, output), line);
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

test("a page gets the whole UUID entry in 6.3 KB, gzipped", () => {
  const stdin = { contents: 'export * from "snowmint/uuid"', resolveDir: process.cwd() };
  const options = { stdin, bundle: true, minify: true, format: "esm", write: false };
  const [{ text }] = requireTool("esbuild").buildSync(options).outputFiles;
  assert.match(text, /getRandomValues/);
  assert.ok(gzipSync(text).length <= 6300, `${gzipSync(text).length} bytes`);
});
