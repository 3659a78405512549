// Real npm, against a registry of this test's own.

import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { nodeFileTrace } from "@vercel/nft";
import { run, runNode } from "../support/children.mjs";
import { scratchFolder, setting } from "../support/common.mjs";
import { projectOn, startRegistry } from "../support/registry.mjs";
import { toolProgram } from "../support/tools.mjs";

// For Linux with either C library, whose addons are both this machine's, and for two other systems.
const packages = setting("REGISTRY_PACKAGES");
const tarballsIn = (folder) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(".tgz") ? [join(folder, name)] : []));
const [addons, [main]] = [packages, join(packages, "registry")].map(tarballsIn);
const GLIBC = `linux-${process.arch}`;

function addonsIn({ folder }) {
  const scope = join(folder, "node_modules/@snowmint");
  return existsSync(scope) ? readdirSync(scope) : [];
}

/** The engine, a worker, and then any warning. */
function mintIn({ folder }) {
  const program = `
    process.on("warning", ({ message }) => console.log(message));
    const { decode, engine, Snowflake } = require("snowmint");
    console.log(engine(), decode(Snowflake.openSync("fixed:7").next()).worker);`;
  writeFileSync(join(folder, "main.cjs"), program);
  return runNode([join(folder, "main.cjs")]);
}

async function installed(t, tarballs, ...flags) {
  const registry = await startRegistry(t, tarballs);
  const project = projectOn(registry);
  await project.npm("install", "snowmint", ...flags);
  return { ...project, registry };
}

test("npm downloads only the addon of this platform, and so does npm ci", async (t) => {
  const project = await installed(t, [main, ...addons]);
  assert.deepEqual(project.registry.downloads.toSorted(), [`@snowmint/${GLIBC}`, "snowmint"]);
  const ownFiles = readdirSync(join(project.folder, "node_modules/snowmint/dist/npm"));
  assert.ok(!ownFiles.some((name) => name.endsWith(".node")));
  assert.equal(mintIn(project), "native 7");
  await project.npm("ci");
  assert.equal(mintIn(project), "native 7");
});

test("one lock file gives each platform its own addon", async (t) => {
  const project = await installed(t, [main, ...addons]);
  for (const [addon, ...platform] of [
    ["darwin-arm64", "--os=darwin", "--cpu=arm64"],
    ["win32-x64", "--os=win32", "--cpu=x64"],
    [`${GLIBC}-musl`, "--libc=musl"],
  ]) {
    await project.npm("ci", ...platform);
    assert.deepEqual(addonsIn(project), [addon]);
  }
  assert.equal(mintIn(project), "native 7");
});

test("of two addons that an older npm installs, the one that loads is taken", async (t) => {
  const project = await installed(t, [main, ...addons]);
  const [glibc, musl] = ["", "-musl"].map((end) =>
    join(project.folder, `node_modules/@snowmint/${GLIBC}${end}`),
  );
  const addon = readdirSync(glibc).find((name) => name.endsWith(".node"));
  cpSync(glibc, musl, { recursive: true });
  writeFileSync(join(glibc, addon), "for the other C library");
  assert.equal(mintIn(project), "native 7");
});

test("a traced or bundled copy takes the addon's package along", async (t) => {
  const { folder } = await installed(t, [main, ...addons]);
  mintIn({ folder });
  const [program, traced, bundled] = [join(folder, "main.cjs"), scratchFolder(), scratchFolder()];
  const { fileList } = await nodeFileTrace([program], { base: folder });
  for (const file of fileList) cpSync(join(folder, file), join(traced, file));
  const flags = ["--bundle", "--platform=node", "--conditions=node-addons", "--loader:.node=copy"];
  run(toolProgram("esbuild"), [program, ...flags, `--outfile=${bundled}/main.cjs`]);
  for (const copy of [traced, bundled]) assert.equal(runNode([join(copy, "main.cjs")]), "native 7");
});

test("with --omit=optional wasm runs, and a warning says how to get the addon", async (t) => {
  const project = await installed(t, [main, ...addons], "--omit=optional");
  assert.match(mintIn(project), /^wasm 7\n.*not installed.*--include=optional/);
  await project.npm("install", "--include=optional");
  assert.equal(mintIn(project), "native 7");
});

test("a registry that lacks the addons still gives a package that runs", async (t) => {
  assert.match(mintIn(await installed(t, [main])), /^wasm 7\n.*not installed/);
});

test("the stand-alone tarball asks no registry, and loads no package but itself", async (t) => {
  const registry = await startRegistry(t, addons);
  const project = projectOn(registry);
  await project.npm("install", setting("TARBALL"));
  await project.npm("ci", "--offline", "--omit=optional");
  assert.deepEqual(registry.requests, []);
  assert.equal(mintIn(project), "native 7");

  // Whoever published it, a package of that name is not tried even when the own addon fails.
  await project.npm("install", `@snowmint/${GLIBC}`);
  const own = `node_modules/snowmint/dist/npm/snowmint.${GLIBC}.node`;
  writeFileSync(join(project.folder, own), "spoilt");
  assert.match(mintIn(project), /^wasm 7\n.*did not load/);
});
