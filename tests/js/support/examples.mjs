import { cpSync } from "node:fs";
import { join } from "node:path";
import { setting } from "./common.mjs";

/** Copies an example into this project, where it finds the installed package. Gives its folder. */
export function copyExample(name, folder = `example-${name}`) {
  const filter = (source) => !source.endsWith("node_modules");
  cpSync(join(setting("REPOSITORY"), "examples", name), folder, { recursive: true, filter });
  return folder;
}
