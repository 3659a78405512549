import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Blocks } from "snowmint";
import { runProgram, runThread } from "../support/children.mjs";
import { assertIncreasing, coded, scratchPool, until } from "../support/common.mjs";

const range = (first, count) => Array.from({ length: count }, (_, at) => first + BigInt(at));

async function open(t, options, store = scratchPool()) {
  const blocks = await Blocks.open(store, "tickets", options);
  t.after(blocks.close);
  return blocks;
}

test("every method draws from one dense series, detached too", async (t) => {
  const { next, nextString, tryNext, nextAsync, batch, batchStrings, batchAsync, fill } =
    await open(t);
  assert.deepEqual([next(), nextString(), tryNext(), await nextAsync()], [1n, "2", 3n, 4n]);
  assert.deepEqual([...batch(2), ...batchStrings(2)], [5n, 6n, "7", "8"]);
  const array = new BigInt64Array(2);
  fill(array);
  assert.deepEqual([...array], [9n, 10n]);
  assert.deepEqual(await batchAsync(5000), range(11n, 5000));
});

test("a holder that opens later starts past the first one's block", async (t) => {
  const store = scratchPool();
  const first = Blocks.openSync(store, "tickets", { blockSize: 100 });
  assert.equal(first.next(), 1n);
  await first.close();
  assert.throws(first.next, coded("closed"));
  await assert.rejects(first.nextAsync(), coded("closed"));
  assert.equal((await open(t, {}, store)).next(), 101n);
});

test("a batch is one write, so another holder's numbers never split it", async (t) => {
  const [store, options] = [scratchPool(), { blockSize: 1 }];
  const holders = [await open(t, options, store), await open(t, options, store)];
  for (const batch of await Promise.all(holders.map((blocks) => blocks.batchAsync(20_000)))) {
    assert.equal(batch.at(-1) - batch[0], 19_999n);
  }
});

for (const [place, setUp, expected] of [
  ["on standard error", "", { stdout: /^6\n$/, stderr: /^snowmint: .*tickets.* lost writes.*\n$/ }],
  [
    "to the logger instead",
    'require("snowmint").setLogger(console.log);',
    { stdout: /^error .*tickets.* has lost writes/m, stderr: /^$/ },
  ],
]) {
  test(`a store that has lost writes is reported ${place}`, () => {
    async function program(store) {
      const blocks = await require("snowmint").Blocks.open(store, "tickets", { blockSize: 1 });
      await blocks.batchAsync(5);
      require("node:fs").rmSync(new URL(store), { recursive: true });
      console.log(`${await blocks.nextAsync()}`);
    }
    const args = ["--eval", `${setUp}(${program})(process.argv[1])`, scratchPool()];
    const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    assert.match(stdout, expected.stdout);
    assert.match(stderr, expected.stderr);
  });
}

test("a ticket server gives each of many waiting callers its own number", async (t) => {
  const { nextAsync } = await open(t, { blockSize: 1 });
  const numbers = await Promise.all(Array.from({ length: 200 }, nextAsync));
  assert.deepEqual(new Set(numbers), new Set(range(1n, 200)));
});

test("with no number in hand, a synchronous call waits for the fetch", async (t) => {
  const blocks = await open(t, { lazy: true, blockSize: 1 });
  assert.deepEqual([blocks.next(), blocks.next(), ...blocks.batch(3)], range(1n, 5));
  await until(() => blocks.tryNext() === 6n);
});

test("a synchronous call does not wait for ever on a silent store", async (t) => {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const store = `redis://127.0.0.1:${server.address().port}`;
  const blocks = await open(t, { lazy: true, acquireTimeoutMs: 0 }, store);
  assert.throws(blocks.next, coded("store_unavailable"));
});

test("the event loop runs while a store is silent, and close ends the wait", async (t) => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const blocks = await open(t, { lazy: true }, `redis://127.0.0.1:${server.address().port}`);
  assert.equal(blocks.tryNext(), null);
  const waiting = assert.rejects(blocks.nextAsync(), coded("closed"));
  const [socket] = await once(server, "connection");
  void blocks.close();
  await waiting;
  socket.destroy();
});

test("with the store gone, a holder finishes its block and then fails clearly", async (t) => {
  const store = scratchPool();
  const blocks = await open(t, { blockSize: 10 }, store);
  renameSync(fileURLToPath(store), `${fileURLToPath(store)}-away`);
  writeFileSync(fileURLToPath(store), "no folder");
  assert.deepEqual(blocks.batch(10), range(1n, 10));
  await assert.rejects(blocks.nextAsync(), coded("store_unavailable"));
});

test("a counter remembers its start and step", async (t) => {
  const store = scratchPool();
  assert.deepEqual((await open(t, { start: 2, step: 2 }, store)).batch(3), [2n, 4n, 6n]);
  await assert.rejects(open(t, { start: 1, step: 2 }, store), /start/);
});

test("a counter at its end refuses, and never wraps", async (t) => {
  const blocks = await open(t, { start: 2n ** 63n - 2n });
  assert.deepEqual(await blocks.batchAsync(2), range(2n ** 63n - 2n, 2));
  await assert.rejects(blocks.nextAsync(), coded("counter_exhausted"));
});

test("threads share a counter without a repeat", async () => {
  async function program({ Blocks }, store) {
    const blocks = await Blocks.open(store, "tickets", { blockSize: 50 });
    const numbers = [];
    while (numbers.length < 1000) numbers.push(await blocks.nextAsync());
    await blocks.close();
    return numbers;
  }
  const store = scratchPool();
  const threads = await Promise.all([1, 2, 3].map(() => runThread(program, store)));
  threads.forEach(assertIncreasing);
  assert.equal(new Set(threads.flat()).size, 3000);
});

test("an open counter keeps no process alive, but a pending call does", () => {
  async function program({ Blocks }, store) {
    globalThis.blocks = Blocks.openSync(store, "tickets", { lazy: true });
    console.log(`${await globalThis.blocks.nextAsync()}`);
  }
  assert.equal(runProgram(program, scratchPool()), "1");
});

test("bad arguments are refused by name", async () => {
  const store = scratchPool();
  for (const [mention, ...args] of [
    ["store", { acquire() {}, renew() {}, release() {} }, "tickets"],
    ["store", "fixed:7", "tickets"],
    ["name", store],
    ["name", store, ""],
    ["options", store, "tickets", 1000],
    ["blockSize", store, "tickets", { block_size: 10 }],
    ["blockSize", store, "tickets", { blockSize: 1.5 }],
    ["layout", store, "tickets", { layout: "twitter" }],
  ]) {
    await assert.rejects(Blocks.open(...args), coded("invalid_argument", mention));
  }
  assert.throws(() => new Blocks(store, "tickets"), coded("invalid_argument", "Blocks.open"));
});

test("a list of stores takes turns, and only in one order", async (t) => {
  const pair = [scratchPool(), scratchPool()];
  const { next } = await open(t, { blockSize: 1 }, pair);
  assert.deepEqual([next(), next(), next()], [1n, 2n, 3n]);
  await assert.rejects(open(t, {}, [pair[1], pair[0]]), coded("invalid_argument", "same order"));
  await assert.rejects(open(t, {}, [pair[0], 7]), coded("invalid_argument", "a number"));
});
