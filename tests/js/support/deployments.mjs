// What the tests of bundlers and file tracers share.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./common.mjs";

/** A folder that holds only these files of the project, as a serverless platform would get them. */
export function deploy(files) {
  const folder = scratchFolder();
  for (const file of files) cpSync(file, join(folder, file), { recursive: true });
  return folder;
}

/** The line that an error's text gives for `tool`, so that a test follows the real advice. */
export function settingFor(tool, message) {
  return message.match(`\`([^\`]+)\` for ${tool}`)?.[1] ?? assert.fail(`no ${tool} in: ${message}`);
}
