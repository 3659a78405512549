// Finds the build tools, which are installed once for the package and its tests.

import { createRequire } from "node:module";
import { join } from "node:path";
import { setting } from "./common.mjs";

export const requireTool = createRequire(join(setting("TOOLS"), "package.json"));

export const toolProgram = (name) => join(setting("TOOLS"), "node_modules/.bin", name);
