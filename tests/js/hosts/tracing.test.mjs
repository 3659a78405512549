// Vercel, Netlify and Next.js deploy only the files that `@vercel/nft` finds.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { nodeFileTrace } from "@vercel/nft";
import { runNode } from "../support/children.mjs";
import { UUID7 } from "../support/common.mjs";
import { deploy } from "../support/deployments.mjs";

const LOADERS = {
  mjs: (entry) => `import * as entry from "${entry}";`,
  cjs: (entry) => `const entry = require("${entry}");`,
};

// Node picks another file under each. Lambda sets the first, and Node 20.18 behaves so too.
const FLAGS = [["--no-experimental-require-module"], [], ["--no-addons"]];

for (const [extension, load] of Object.entries(LOADERS)) {
  for (const entry of ["snowmint", "snowmint/uuid", "snowmint/uuid/js"]) {
    test(`the traced files of a .${extension} function that loads ${entry} are enough`, async () => {
      const main = `traced.${extension}`;
      writeFileSync(main, `${load(entry)} console.log(entry.uuid7(), entry.engine?.() ?? "");`);
      const { fileList, warnings } = await nodeFileTrace([main]);
      assert.deepEqual([...warnings], []);
      const folder = deploy(fileList);
      for (const flags of FLAGS) {
        // A warning would mean that the addon was left behind.
        const failOnWarning = '--import=data:text/javascript,process.on("warning",process.abort)';
        const [uuid, engine] = runNode([...flags, failOnWarning, join(folder, main)]).split(" ");
        assert.match(uuid, UUID7);
        if (entry === "snowmint")
          assert.equal(engine, flags[0] === "--no-addons" ? "wasm" : "native");
      }
    });
  }
}
