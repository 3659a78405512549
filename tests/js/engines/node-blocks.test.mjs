// A counter on nodes: the addon's own client, or `fetch`.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { Blocks } from "snowmint";
import { assertIncreasing, coded, scratchFolder, until } from "../support/common.mjs";
import { startNode, TOKEN as token } from "../support/service.mjs";

const flags = ["--counter", "tickets"];

async function open(t, url, options) {
  const blocks = await Blocks.open(url, "tickets", { token, ...options });
  t.after(blocks.close);
  return blocks;
}

async function kill({ child }) {
  child.kill("SIGKILL");
  await once(child, "exit");
}

async function numbersGivenBy({ url }) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(metrics.match(/^snowmint_\w+\{type="sequential"\} (\d+)/m)[1]);
}

test("a counter fetches ahead, fails over, and outlasts its nodes on what it has", async (t) => {
  const folder = scratchFolder();
  const nodes = [await startNode(t, { folder, flags }), await startNode(t, { folder, flags })];
  const blocks = await open(t, `${nodes[0].url},${nodes[1].address}`, { blockSize: 10 });
  const numbers = [blocks.next()];
  // No call waits for this block.
  await until(async () => (await numbersGivenBy(nodes[0])) === 20);
  await kill(nodes[0]);
  numbers.push(...(await blocks.batchAsync(20)));
  await until(async () => (await numbersGivenBy(nodes[1])) >= 20);
  await kill(nodes[1]);

  numbers.push(...blocks.batch(9));
  assertIncreasing(numbers);
  await assert.rejects(blocks.batchAsync(100), coded("store_unavailable", nodes[1].address));
  await blocks.close();
  assert.throws(blocks.next, coded("closed"));
});

test("with blocks of one, two clients get the numbers in the order of their calls", async (t) => {
  const { url } = await startNode(t, { flags });
  const [a, b] = [await open(t, url, { blockSize: 1 }), await open(t, url, { blockSize: 1 })];
  const numbers = [await a.nextAsync(), await b.nextAsync(), await a.nextAsync()];
  assert.deepEqual(numbers, [1001n, 1002n, 1003n]);
  assert.equal(new Set(await Promise.all([a, a, b, a].map((it) => it.nextAsync()))).size, 4);
});

test("a wrong token, counter or step is refused", async (t) => {
  const { url } = await startNode(t, { flags });
  await assert.rejects(open(t, url, { token: "wrong" }), coded("store_denied", "token"));
  await assert.rejects(open(t, url, { step: 2 }), coded("invalid_argument", "step"));
  await assert.rejects(Blocks.open(url, "u", { token }), coded("invalid_argument", "--counter"));
});

test("an answer that is no sound block gives no number", async (t) => {
  let answer;
  const server = createServer((_, response) => response.end(JSON.stringify(answer)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  for (answer of [
    { first: "1", step: "0", count: 5 },
    { first: "1", step: "1", count: 0 },
    { first: "1", step: "1", count: 1001 },
    { first: String(2n ** 63n - 1n), step: "1", count: 2 },
  ]) {
    const opening = open(t, `http://127.0.0.1:${server.address().port}`);
    await assert.rejects(opening, coded("store_unavailable", "no block"));
  }
});
