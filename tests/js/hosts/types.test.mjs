import { copyFileSync } from "node:fs";
import { test } from "node:test";
import { run } from "../support/children.mjs";
import { copyExample } from "../support/examples.mjs";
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

for (const [example, entry, flags] of [["id-inspector", "main.mjs", ["--lib", "es2022,dom"]]]) {
  test(`the example ${example} passes the type checker`, () => {
    const file = `${copyExample(example, `typed-${example}`)}/${entry}`;
    const script = ["--allowJs", "--checkJs", "--maxNodeModuleJsDepth", "0", "--module", "node16"];
    run(toolProgram("tsc"), [...STRICT, ...script, ...flags, "--ignoreConfig", file]);
  });
}
