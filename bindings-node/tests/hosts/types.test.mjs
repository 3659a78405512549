import { copyFileSync } from "node:fs";
import { test } from "node:test";
import { run } from "../support/children.mjs";
import { toolProgram } from "../support/tools.mjs";

const STRICT = ["--noEmit", "--strict", "--exactOptionalPropertyTypes", "--target", "es2022"];

const PROJECTS = [
  ["an ES module", "mts", ["--module", "node16", "--lib", "esnext"]],
  ["a CommonJS module", "cts", ["--module", "node16", "--lib", "esnext"]],
  ["a bundled page", "ts", ["--module", "preserve", "--lib", "es2022,dom"]],
];

for (const [project, extension, flags] of PROJECTS) {
  test(`the declarations accept good code and refuse bad code in ${project}`, () => {
    const file = `consumer.${extension}`;
    copyFileSync("hosts/fixtures/consumer.ts", file);
    run(toolProgram("tsc"), [...STRICT, ...flags, "--ignoreConfig", "--typeRoots", "none", file]);
  });
}
