// The `http://` leaser: the addon's own client, or `fetch`.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { inspect } from "node:util";
import { decode, Snowflake } from "snowmint";
import { runProgram } from "../support/children.mjs";
import { assertIncreasing, coded, open, scratchFolder, until } from "../support/common.mjs";
import { startNode, TOKEN as token } from "../support/service.mjs";

/** The URL of a server that is no node. */
async function startStranger(t, answer) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const mints = (ids) => ids.nextAsync().then(Boolean, () => false);

test("a worker is held until close, and its next holder's IDs are greater", async (t) => {
  const { url } = await startNode(t);
  // The first span outlasts the time-out, so the worker is available only if it was released.
  const options = { token, workers: "7", acquireTimeoutMs: 4000 };
  const first = await open(t, url, options);
  const before = await first.batchAsync(10_000);
  assert.equal(decode(before[0]).worker, 7);
  assert.equal(first.stats().leaser, url);
  await assert.rejects(Snowflake.open(url, options), coded("no_free_worker"));
  await first.close();
  assertIncreasing([...before, await (await open(t, url, options)).nextAsync()]);
});

test("when its node dies, a generator renews through the next", async (t) => {
  const folder = scratchFolder();
  const nodes = [await startNode(t, { folder }), await startNode(t, { folder })];
  const url = `${nodes[0].url},${nodes[1].address}`;
  const ids = await open(t, url, { token, workers: "7", leaseTtlMs: 1000 });
  const before = await ids.nextAsync();
  nodes[0].child.kill("SIGKILL");
  await once(nodes[0].child, "exit");
  const { renewals } = ids.stats();
  await until(() => ids.stats().renewals >= renewals + 2);
  assertIncreasing([before, await ids.nextAsync()]);
});

test("while its node is frozen the lease runs out, and minting resumes by itself", async (t) => {
  const { url, child } = await startNode(t);
  const ids = await open(t, url, { token, leaseTtlMs: 500 });
  const before = await ids.nextAsync();
  child.kill("SIGSTOP");
  await until(async () => !(await mints(ids)));
  assert.throws(ids.next, coded("lease_expired", "timed out"));
  child.kill("SIGCONT");
  await until(() => mints(ids));
  assertIncreasing([before, await ids.nextAsync()]);
});

test("a node's refusals keep their codes, and none repeats the token", async (t) => {
  const { url } = await startNode(t);
  for (const [code, options] of [
    ["store_denied", {}],
    ["store_denied", { token: "hunter2-is-wrong" }],
    ["invalid_argument", { token: "hunter2\r\nx-other: header" }],
    ["layout_mismatch", { token, layout: "twitter" }],
    ["unsupported", { token, permanent: true }],
    ["clock_skew", { token, clock: () => Date.now() + 3_600_000 }],
  ]) {
    await assert.rejects(
      Snowflake.open(url, options),
      (error) => coded(code)(error) && !inspect(error).includes("hunter2"),
    );
  }
});

test("a redirect is not followed, so the token goes nowhere else", async (t) => {
  const paths = new Set();
  const url = await startStranger(t, (request, response) => {
    paths.add(request.url);
    response.writeHead(307, { location: "/elsewhere" }).end();
  });
  await assert.rejects(Snowflake.open(url, { token }), coded("store_unavailable", "307"));
  assert.deepEqual([...paths], ["/v1/leases/acquire"]);
});

for (const [kind, answer] of Object.entries({
  "a web page": (_, response) => response.end("<!doctype html>"),
  "bytes that are no text": (_, response) => response.end(Buffer.of(0xff, 0xed, 0xa0, 0x80)),
  "a hang-up": (request) => request.socket.destroy(),
  "a body that stalls": (_, response) => response.write("{"),
  "a body without end": (_, response) => {
    const more = () => response.write(Buffer.alloc(65_536, " "));
    response.on("drain", more);
    more();
  },
})) {
  test(`${kind} in place of a lease is store_unavailable`, async (t) => {
    const opening = Snowflake.open(await startStranger(t, answer), { token, acquireTimeoutMs: 0 });
    await assert.rejects(opening, coded("store_unavailable"));
  });
}

test("an open generator keeps no process alive", async (t) => {
  async function program({ Snowflake, decode }, { url, token }) {
    globalThis.ids = await Snowflake.open(url, { token, workers: "7" });
    console.log(`${decode(await globalThis.ids.nextAsync()).worker}`);
  }
  assert.equal(runProgram(program, { url: (await startNode(t)).url, token }), "7");
});
