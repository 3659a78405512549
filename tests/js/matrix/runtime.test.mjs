// Bun or Deno, whichever the task runner names.

import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { run } from "../support/children.mjs";
import { scratchFolder, setting, tableCases, UUID7 } from "../support/common.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

const program = setting("RUNTIME");
const { flags, ...expected } = {
  bun: { flags: ["--no-install"], engine: "native", local: "minted" },
  // With no permission but to reach the node.
  deno: {
    flags: ["--no-remote", "--no-prompt", "--allow-net=127.0.0.1"],
    engine: "wasm",
    local: "unsupported",
  },
}[basename(program)];

test(`the package works in ${basename(program)}, and lets it exit`, async (t) => {
  const { url } = await startNode(t);
  const environment = {
    SNOWMINT_STATE_DIR: scratchFolder(),
    DENO_DIR: scratchFolder(),
    DENO_NO_UPDATE_CHECK: "1",
    DO_NOT_TRACK: "1",
  };
  const args = ["run", ...flags, "matrix/program.mjs", JSON.stringify(tableCases()), url, TOKEN];
  const { uuids, ...report } = JSON.parse(run(program, args, environment));
  assert.deepEqual(report, { ...expected, failures: [], leasedWorker: 7, distinct: 20_000 });
  assert.equal(new Set(uuids).size, 3);
  for (const uuid of uuids) assert.match(uuid, UUID7);
});
