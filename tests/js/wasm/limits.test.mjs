import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { Blocks, Snowflake } from "snowmint";
import { runProgram } from "../support/children.mjs";
import { coded, scratchPool } from "../support/common.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

test("a leaser that needs files says to mark the package external", async () => {
  for (const leaser of ["local", scratchPool()]) {
    await assert.rejects(Snowflake.open(leaser), coded("unsupported", "external"));
  }
});

test("a counter is unsupported, and says to mark the package external", async () => {
  await assert.rejects(Blocks.open("local", "tickets"), coded("unsupported", "external"));
  assert.throws(() => Blocks.openSync("local", "tickets", { lazy: true }), coded("unsupported"));
});

test("a node's leaser is asynchronous, so openSync refuses it", () => {
  const opening = () => Snowflake.openSync("http://127.0.0.1:1", { token: "any" });
  assert.throws(opening, coded("unsupported", "Snowflake.open("));
});

test("without fetch, a node's leaser is unsupported", () => {
  function program({ Snowflake }) {
    delete globalThis.fetch;
    Snowflake.open("http://127.0.0.1:1").catch((error) => console.log(error.code, error.message));
  }
  assert.match(runProgram(program), /^unsupported .*`fetch`/);
});

test("a request that the host drops, with its timer, does not strand the generator", async (t) => {
  async function program({ Snowflake, decode }, { url, token }) {
    const ids = await Snowflake.open(url, { token, lazy: true, workers: "7", leaseTtlMs: 3000 });
    const { fetch, setTimeout } = globalThis;
    Object.assign(globalThis, { fetch: () => new Promise(() => {}), setTimeout: () => 0 });
    ids.tryNext();
    Object.assign(globalThis, { fetch, setTimeout });
    let id;
    while (!id) {
      await new Promise((resolve) => setTimeout(resolve, 20));
      id = await ids.nextAsync().catch(() => null);
    }
    console.log(`${decode(id).worker}`);
  }
  assert.equal(runProgram(program, { url: (await startNode(t)).url, token: TOKEN }), "7");
});

test("a reply is refused once it passes 64 KiB, also if it was small when compressed", async (t) => {
  const padded = (bytes) => '{"code":"store_denied","detail":"no"}'.padEnd(bytes);
  for (const [body, headers, refusal] of [
    [padded(65_536), {}, coded("store_denied")],
    [padded(65_537), {}, coded("store_unavailable", "too large")],
    [
      gzipSync(padded(1e7)),
      { "content-encoding": "gzip" },
      coded("store_unavailable", "too large"),
    ],
  ]) {
    const server = createServer((_, response) => response.writeHead(403, headers).end(body));
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    await assert.rejects(Snowflake.open(`http://127.0.0.1:${server.address().port}`), refusal);
  }
});

test("without secure randomness a UUID is entropy_unavailable", () => {
  function program({ uuid4, uuid7 }) {
    Object.defineProperty(globalThis, "crypto", { value: undefined });
    for (const mint of [uuid7, uuid4]) {
      try {
        mint();
      } catch (error) {
        console.log(error.code);
      }
    }
  }
  assert.equal(runProgram(program), "entropy_unavailable\nentropy_unavailable");
});

test("a full tick ends in an error where every clock is frozen", () => {
  async function program({ Snowflake }) {
    const ids = await Snowflake.open("fixed:7");
    const [wall, monotonic] = [Date.now(), performance.now()];
    Date.now = () => wall;
    performance.now = () => monotonic;
    try {
      ids.batch(10_000);
    } catch (error) {
      console.log(error.code);
    }
  }
  assert.equal(runProgram(program), "sequence_exhausted");
});

test("a batch of UUIDs without secure randomness is entropy_unavailable", () => {
  function program({ uuid7Batch }) {
    Object.defineProperty(globalThis, "crypto", { value: undefined });
    require("node:assert").throws(() => uuid7Batch(3), { code: "entropy_unavailable" });
    console.log("refused");
  }
  assert.equal(runProgram(program), "refused");
});

for (const [how, mayBlock] of [
  ["blocks where the host allows it", true],
  ["spins where the host does not let it block", false],
]) {
  test(`a wait for the next tick ${how}`, () => {
    function program({ Snowflake }, mayBlock) {
      const { wait } = Atomics;
      let naps = 0;
      Atomics.wait = (...all) => {
        if (!mayBlock) throw new TypeError("not on this thread");
        naps++;
        return wait(...all);
      };
      const ids = Snowflake.openSync("fixed:7", { layout: "tick=50,time=38,sequence=0" });
      console.log(`${new Set(ids.batch(5)).size} ${naps > 1}`);
    }
    assert.equal(runProgram(program, mayBlock), `5 ${mayBlock}`);
  });
}

test("a clock beyond a UUID's 48 bits is refused, not masked", () => {
  function program({ uuid7 }) {
    Date.now = () => 2 ** 48;
    require("node:assert").throws(uuid7, { code: "invalid_argument" });
    console.log("refused");
  }
  assert.equal(runProgram(program), "refused");
});
