// Finds the build tools, which are installed once for the package and its tests.

import { createRequire } from "node:module";
import { join } from "node:path";
import { setting } from "./common.mjs";

export const requireTool = createRequire(join(setting("TOOLS"), "package.json"));

export const toolProgram = (name) => join(setting("TOOLS"), "node_modules/.bin", name);

/** Bundles the module `contents` into one ES module's text. */
export function bundle(contents, options) {
  return requireTool("esbuild").buildSync({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    format: "esm",
    write: false,
    ...options,
  }).outputFiles[0].text;
}
