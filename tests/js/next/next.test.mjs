// The application in `shop/`, under the bundler that the task runner names.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { before, test } from "node:test";
import { promisify } from "node:util";
import { run, runNode } from "../support/children.mjs";
import { scratchFolder, scratchPool, setting, UUID4, UUID7, until } from "../support/common.mjs";
import { settingFor } from "../support/deployments.mjs";
import { startRegistry } from "../support/registry.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

const shop = scratchFolder();
const next = (command) => [
  join(shop, "node_modules/next/dist/bin/next"),
  command,
  shop,
  `--${setting("BUNDLER")}`,
];

// It has packages of its own, because Turbopack follows no link out of a project.
before(() => {
  cpSync("next/shop", shop, { recursive: true });
  const flags = ["--prefix", shop, "--ignore-scripts", "--no-audit"];
  run("npm", ["ci", "--include=dev", ...flags]);
  run("npm", ["install", "--offline", setting("TARBALL"), ...flags]);
});

/** Writes a configuration with `line` in it. With the result as its environment, Next.js stays offline. */
async function configure(t, line) {
  const usual = 'output: "standalone", agentRules: false, experimental: { agentUpgrade: false }';
  writeFileSync(join(shop, "next.config.mjs"), `export default { ${usual}, ${line} };`);
  rmSync(join(shop, ".next"), { recursive: true, force: true });
  return {
    NEXT_TELEMETRY_DISABLED: "1",
    NEXT_IGNORE_INCORRECT_LOCKFILE: "1",
    // `next dev` looks for a newer version, and has no switch for that.
    npm_config_registry: (await startRegistry(t, [])).url,
    SNOWMINT_TOKEN: TOKEN,
  };
}

/** The standalone server takes port 0 for 3000. */
async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

/** Starts a server that ends with test `t`, and gives its URL. */
async function serve(t, args, environment) {
  const [HOSTNAME, PORT] = ["127.0.0.1", await freePort()];
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), HOSTNAME, PORT, ...environment };
  // In a group of its own, since `next dev` starts further processes.
  const server = spawn(process.execPath, args, { env, detached: true, stdio: ["ignore", 2, 2] });
  const exit = once(server, "exit");
  t.after(() => process.kill(-server.pid, "SIGKILL") && exit);
  const url = `http://${HOSTNAME}:${PORT}`;
  await until(() => fetch(`${url}/_next/static/none`).catch(() => false));
  return url;
}

const MODES = {
  async "next dev"(t, line) {
    return serve(t, [...next("dev"), "--hostname=127.0.0.1"], await configure(t, line));
  },
  async "a standalone build"(t, line) {
    const [environment, deployed] = [await configure(t, line), scratchFolder()];
    runNode(next("build"), environment);
    // Elsewhere, so that it finds nothing in the project's `node_modules`.
    renameSync(join(shop, ".next/standalone"), deployed);
    return serve(t, [join(deployed, "server.js")], environment);
  },
};

/** What `shop/mint.js` gave, without its UUIDs, which are checked here. */
async function reportOf(response, text) {
  assert.equal(response.status, 200, await response.text());
  const { uuid7, uuid4, ...report } = JSON.parse(decodeURIComponent(text));
  assert.match(uuid7, UUID7);
  assert.match(uuid4, UUID4);
  return report;
}

async function get(url, leaser) {
  const response = await fetch(url, { headers: { leaser } });
  return reportOf(response, response.headers.get("report"));
}

/** Submits the page's form, as a browser without JavaScript would. */
async function submit(url, leaser) {
  const body = new FormData();
  body.set((await (await fetch(url)).text()).match(/\$ACTION_ID_\w+/)[0], "");
  const headers = { leaser, origin: new URL(url).origin };
  const response = await fetch(url, { method: "POST", body, headers });
  const cookie = response.headers.get("set-cookie")?.match(/report=([^;]*)/)[1];
  return reportOf(response, decodeURIComponent(cookie));
}

for (const [mode, start] of Object.entries(MODES)) {
  let line;

  test(`in ${mode} with no setting, every part mints in wasm`, async (t) => {
    const [url, minted] = [await start(t, ""), { engine: "wasm", worker: 7 }];
    const { code, message } = await get(`${url}/ids`, scratchPool());
    assert.equal(code, "unsupported");
    line = settingFor("Next.js", message);
    assert.deepEqual(await get(`${url}/ids`, "fixed:7"), minted);
    assert.deepEqual(await submit(`${url}/form`, "fixed:7"), minted);
    assert.deepEqual(await get(`${url}/edge`, "fixed:7"), minted);
  });

  test(`in ${mode} with the line from the error, every part leases a worker`, async (t) => {
    const [url, pool, node] = [await start(t, line), scratchPool(), await startNode(t)];
    assert.deepEqual(await get(`${url}/ids`, pool), { engine: "native", worker: 7 });
    assert.deepEqual(await submit(`${url}/form`, pool), { engine: "native", worker: 7 });
    assert.deepEqual(await get(`${url}/edge`, node.url), { engine: "wasm", worker: 7 });
  });
}
