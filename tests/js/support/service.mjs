// A real `snowmint serve` node.

import { start } from "./children.mjs";
import { scratchFolder, setting } from "./common.mjs";

export const TOKEN = "hunter2-hunter2-hunter2";

/** It keeps workers 0 to 3 for itself, and ends with test `t`. Nodes on one `folder` share a pool. */
export async function startNode(t, { flags = [], folder = scratchFolder() } = {}) {
  const args = ["serve", "--listen", "127.0.0.1:0", "--client-workers", "4-1023", ...flags];
  const environment = { SNOWMINT_STATE_DIR: folder, SNOWMINT_TOKEN: TOKEN };
  const { child, nextLine } = start(
    t,
    setting("COMMAND"),
    [...args, "--workers", "0-3"],
    environment,
  );
  const url = (await nextLine()).split(" ").at(-1);
  return { child, url, address: new URL(url).host };
}
