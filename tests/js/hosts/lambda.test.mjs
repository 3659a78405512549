// A handler that esbuild bundles, run from a folder that holds only what would be uploaded.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { run, runNode } from "../support/children.mjs";
import { scratchPool, setting, UUID7 } from "../support/common.mjs";
import { deploy, settingFor } from "../support/deployments.mjs";
import { startNode, TOKEN } from "../support/service.mjs";
import { toolProgram } from "../support/tools.mjs";

const manual = readFileSync(join(setting("REPOSITORY"), "docs/bundlers.md"), "utf8");

/** Gives the path of the bundle, beside which `files` are deployed. */
function build(format, flags = [], files = []) {
  const bundle = join(deploy(files), format === "esm" ? "index.mjs" : "index.cjs");
  const usual = ["--bundle", "--minify", "--platform=node", `--format=${format}`];
  run(toolProgram("esbuild"), [
    "hosts/fixtures/lambda.mjs",
    ...usual,
    ...flags,
    `--outfile=${bundle}`,
  ]);
  return bundle;
}

function invoke(bundle, leaser) {
  const runtime = `import(process.argv[1])
    .then((module) => (module.default ?? module).handler({ leaser: process.argv[2] }))
    .catch(({ code, message }) => ({ code, message }))
    .then((result) => console.log(JSON.stringify(result)))`;
  return JSON.parse(runNode(["--eval", runtime, bundle, leaser], { SNOWMINT_TOKEN: TOKEN }));
}

function assertMinted({ uuid, ...rest }, engine) {
  assert.deepEqual(rest, { engine, worker: 7 });
  assert.match(uuid, UUID7);
}

for (const format of ["cjs", "esm"]) {
  test(`a bundle in ${format} leases from the service with no setting`, async (t) => {
    assertMinted(invoke(build(format), (await startNode(t)).url), "wasm");
  });

  test(`a bundle in ${format} reaches a store with the flag that its error gives`, () => {
    const { code, message } = invoke(build(format), scratchPool());
    assert.equal(code, "unsupported");
    const bundle = build(format, [settingFor("esbuild", message)], ["node_modules/snowmint"]);
    assertMinted(invoke(bundle, scratchPool()), "native");
  });

  test(`a bundle in ${format} takes the addon along with the manual's flags`, () => {
    const flags = manual.match(/`(--conditions=.*?)`/)[1].split(" ");
    if (format === "esm") flags.push(manual.match(/^--banner:js=.*$/m)[0].replaceAll("'", ""));
    assertMinted(invoke(build(format, flags), scratchPool()), "native");
  });

  test(`a bundle in ${format} still gets wasm when conditions of its own replace esbuild's`, () => {
    assertMinted(invoke(build(format, ["--conditions=production"]), "fixed:7"), "wasm");
  });
}
