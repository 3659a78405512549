import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { run } from "../support/children.mjs";
import { scratchFolder, UUID7 } from "../support/common.mjs";
import { startNode, TOKEN } from "../support/service.mjs";
import { requireTool } from "../support/tools.mjs";

const workerd = createRequire(import.meta.url)("workerd");

/** Bundles the Worker as Wrangler would, and returns the path of its configuration. */
function buildWorker(folder, node) {
  requireTool("esbuild").buildSync({
    entryPoints: ["hosts/fixtures/worker.mjs"],
    outdir: folder,
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    loader: { ".wasm": "copy" },
  });
  const wasmModules = readdirSync(folder)
    .filter((name) => name.endsWith(".wasm"))
    .map((name) => `, (name = "${name}", wasm = embed "${name}")`);
  const config = join(folder, "config.capnp");
  writeFileSync(
    config,
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [(name = "main", worker = (
      globalOutbound = "node",
      bindings = [(name = "TOKEN", text = "${TOKEN}"), (name = "SELF", service = "main")],
      compatibilityDate = "${workerd.compatibilityDate}",
      modules = [(name = "worker.js", esModule = embed "worker.js")${wasmModules.join("")}],
    )), (name = "node", external = (address = "${node.address}", http = ()))]);`,
  );
  return config;
}

test("the package loads in workerd, and mints there", async (t) => {
  const output = run(workerd.default, ["test", buildWorker(scratchFolder(), await startNode(t))]);
  const { uuids, ...rest } = JSON.parse(output.match(/\{.*\}/)[0]);
  assert.equal(new Set(uuids).size, 3);
  for (const uuid of uuids) assert.match(uuid, UUID7);
  assert.deepEqual(rest, {
    engine: "wasm",
    workers: [7, 8, 9],
    afterDroppedCall: 3,
    distinct: 10_000,
  });
});
