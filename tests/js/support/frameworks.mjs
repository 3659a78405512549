// What the tests of frameworks share: a database, the manual's samples, and the tools to run them.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after } from "node:test";
import pg from "pg";
import { run } from "./children.mjs";
import { setting } from "./common.mjs";
import { requireTool, toolProgram } from "./tools.mjs";

const PROGRAMS = resolve("../node_modules/.bin");

/** Runs a framework's command in the current folder. */
export const runFramework = (name, args, env) => run(join(PROGRAMS, name), args, env);

/** A connection to an empty database, and the variables by which the samples find it. */
export async function newDatabase() {
  const url = new URL(setting("POSTGRES"));
  const name = `shop_${randomUUID().replaceAll("-", "")}`;
  const server = new pg.Pool({ connectionString: url.href });
  await server.query(`CREATE DATABASE ${name}`).finally(() => server.end());
  url.pathname = name;
  const database = new pg.Pool({ connectionString: url.href });
  after(() => database.end());
  return { database, env: { DATABASE_URL: url.href, SNOWMINT_LEASER: url.href } };
}

/** Enters a new folder with the samples of the manual's page, each named by its first line. */
export function enterSamples() {
  process.chdir(mkdtempSync("samples-"));
  writeFileSync("package.json", '{ "type": "module" }');
  const page = readFileSync(join(setting("REPOSITORY"), "docs/frameworks.md"), "utf8");
  for (const [, code] of page.matchAll(/^```(?:ts|prisma)\n(.*?)^```$/gms)) {
    const [, name] = code.match(/^\/\/ (\S+)\n/) ?? assert.fail(`no file is named in ${code}`);
    writeFileSync(name, code);
  }
}

export function checkTypes(...args) {
  const strict = ["--noEmit", "--strict", "--ignoreConfig", "--types", "node"];
  // The frameworks' own declarations name drivers that are not installed.
  const project = ["--module", "node16", "--target", "es2022", "--skipLibCheck"];
  run(toolProgram("tsc"), [...strict, ...project, ...args]);
}

/** Turns a TypeScript program into one that Node runs, and gives its path. */
export function compile(file) {
  const outfile = resolve(file.replace(/ts$/, "mjs"));
  const options = { bundle: true, packages: "external", platform: "node", format: "esm" };
  requireTool("esbuild").buildSync({ entryPoints: [file], outfile, ...options });
  return outfile;
}
