// Each bundler, with no plug-in and as few settings as it allows.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { scratchFolder, setting } from "./common.mjs";
import { requireTool } from "./tools.mjs";

const BUNDLERS = {
  esbuild(entry, { forNode, isExternal }) {
    return requireTool("esbuild").buildSync({
      entryPoints: [entry],
      bundle: true,
      format: forNode ? "cjs" : "esm",
      platform: forNode ? "node" : "browser",
      external: isExternal ? ["snowmint"] : [],
      write: false,
    }).outputFiles[0].text;
  },

  async vite(entry, { forNode, isExternal }) {
    const { build } = await import("vite");
    const { output } = await build({
      configFile: false,
      logLevel: "error",
      ssr: isExternal ? { external: ["snowmint"] } : { noExternal: true },
      build: {
        ssr: forNode,
        write: false,
        rolldownOptions: { input: entry, output: { format: forNode ? "cjs" : "es" } },
      },
    });
    return output[0].code;
  },

  async webpack(entry, { forNode, isExternal }) {
    const { default: webpack } = await import("webpack");
    const path = scratchFolder();
    const stats = await promisify(webpack)({
      entry,
      mode: "production",
      target: forNode ? "node" : "web",
      externals: isExternal ? { snowmint: "commonjs snowmint" } : {},
      output: { path },
      performance: false,
    });
    if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString());
    return readFileSync(join(path, "main.js"), "utf8");
  },
};

/** The text of one script: CommonJS for Node, and otherwise one that a page can load. */
export async function bundle(entry, { forNode = false, isExternal = false } = {}) {
  return BUNDLERS[setting("BUNDLER")](resolve(entry), { forNode, isExternal });
}
