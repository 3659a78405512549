import assert from "node:assert/strict";
import { test } from "node:test";
import { compose, decode, Snowflake } from "snowmint";
import { assertIncreasing, coded, manualClock, open, T } from "../support/common.mjs";
import { AsyncLeaser, SyncLeaser } from "../support/leasers.mjs";

const TICK = 4096;

test("IDs increase across every way to mint, with each method detached", async (t) => {
  const ids = await open(t, "fixed:7");
  const { next, nextString, tryNext, nextAsync, batch, batchStrings, batchAsync, fill } = ids;
  const filled = new BigUint64Array(5000);
  fill(filled);
  const minted = [
    ...filled,
    next(),
    BigInt(nextString()),
    tryNext() ?? next(),
    await nextAsync(),
    ...batch(5000),
    ...batchStrings(5000).map(BigInt),
    ...(await batchAsync(5000)),
  ];
  assertIncreasing(minted);
  assert.deepEqual(new Set(minted.map((id) => decode(id).worker)), new Set([7]));
  const { stats, close } = ids;
  assert.equal(stats().ids, 20_004);
  await close();
  assert.throws(next, coded("closed"));
});

test("an ID is a bigint or its decimal text", async (t) => {
  const ids = await open(t, "fixed:7", { clock: manualClock() });
  const id = (sequence) => compose(T, 7, sequence);
  assert.equal(ids.next(), id(0));
  assert.equal(ids.nextString(), `${id(1)}`);
  assert.equal(ids.tryNext(), id(2));
  assert.equal(await ids.nextAsync(), id(3));
  assert.deepEqual(ids.batch(2), [id(4), id(5)]);
  assert.deepEqual(ids.batchStrings(2), [`${id(6)}`, `${id(7)}`]);
  assert.deepEqual(await ids.batchAsync(2), [id(8), id(9)]);
});

test("an empty batch takes no ID", async (t) => {
  const ids = await open(t, "fixed:7");
  assert.deepEqual([ids.batch(0), ids.batchStrings(0), await ids.batchAsync(0)], [[], [], []]);
  ids.fill(new BigInt64Array(0));
  assert.equal(ids.stats().ids, 0);
});

test("a batch counts above the worker in the sequence-worker order", async (t) => {
  const ids = await open(t, "fixed:7", { layout: "sonyflake", clock: manualClock() });
  const expected = [0, 1, 2].map((sequence) => compose(T, 7, sequence, "sonyflake"));
  assert.deepEqual(ids.batch(3), expected);
});

for (const Typed of [BigInt64Array, BigUint64Array]) {
  test(`fill writes a view of a ${Typed.name} and nothing around it`, async (t) => {
    const ids = await open(t, "fixed:7", { clock: manualClock() });
    const whole = new Typed(4);
    ids.fill(whole.subarray(1, 3));
    assert.deepEqual([...whole], [0n, compose(T, 7, 0), compose(T, 7, 1), 0n]);
  });
}

test("fill spans many ticks, in shared memory too", async (t) => {
  const ids = await open(t, "fixed:7");
  const shared = new BigUint64Array(new SharedArrayBuffer(8 * 50 * TICK));
  ids.fill(shared);
  assertIncreasing(shared);
});

test("concurrent asynchronous calls never share an ID", async (t) => {
  const ids = await open(t, "fixed:7", { layout: "sequence=6" });
  const calls = Array.from({ length: 20 }, () => [ids.batchAsync(100), ids.nextAsync()]);
  assert.equal(new Set((await Promise.all(calls.flat())).flat()).size, 20 * 101);
});

test("on a frozen clock every waiting call ends in sequence_exhausted", async (t) => {
  const ids = await open(t, "fixed:7", { clock: manualClock() });
  ids.batch(TICK);
  assert.throws(() => ids.next(), coded("sequence_exhausted"));
  assert.throws(() => ids.batch(2), coded("sequence_exhausted"));
  await assert.rejects(ids.nextAsync(), coded("sequence_exhausted"));
  await assert.rejects(ids.batchAsync(2), coded("sequence_exhausted"));
});

test("tryNext gives null while the tick is full", async (t) => {
  const clock = manualClock();
  const ids = await open(t, "fixed:7", { clock });
  ids.batch(TICK);
  assert.equal(ids.tryNext(), null);
  clock.ms += 1;
  assert.equal(ids.tryNext(), compose(T + 1, 7, 0));
});

test("nextAsync lets the event loop run while the tick is full", async (t) => {
  const clock = manualClock();
  const ids = await open(t, "fixed:7", { clock });
  ids.batch(TICK);
  const waiting = ids.nextAsync();
  clock.ms += 1;
  assert.equal(await waiting, compose(T + 1, 7, 0));
});

test("a random sequence start spreads a quiet generator's IDs over shards", async (t) => {
  const clock = manualClock();
  const ids = await open(t, "fixed:7", { clock, randomSequenceStart: true });
  const shards = new Array(16).fill(0);
  for (; clock.ms < T + 3200; clock.ms++) {
    shards[ids.next() % 16n]++;
    ids.next();
  }
  // 200 are expected in each, with a standard deviation of 14.
  assert.ok(Math.min(...shards) > 100 && Math.max(...shards) < 300, `${shards}`);
});

test("stats report what the generator has done", async (t) => {
  const clock = manualClock();
  const ids = await open(t, "fixed:7", { clock });
  ids.batch(3);
  clock.ms -= 1000;
  assert.throws(() => ids.next(), coded("clock_moved_backwards"));
  assert.equal(ids.stats().healthy, false);
  clock.ms = T;
  ids.next();
  const { leaseRemainingMs, layoutRemainingMs, ...counts } = ids.stats();
  assert.deepEqual(counts, {
    leaser: "fixed:7",
    worker: 7,
    healthy: true,
    ids: 4,
    sequenceWaits: 0,
    clockSteps: 0,
    clockErrors: 1,
    renewals: 0,
    renewalFailures: 0,
    aheadMs: 0,
  });
  assert.ok(leaseRemainingMs > 0);
  assert.equal(layoutRemainingMs, 3903090455551 - T);
});

for (const Leaser of [SyncLeaser, AsyncLeaser]) {
  test(`a generator on a ${Leaser.name} runs ahead, and rides out a step back`, async () => {
    const [clock, leaser] = [manualClock(), new Leaser()];
    const ids = await Snowflake.open(leaser, { clock, maxAheadMs: 2000 });
    const minted = ids.batch(10 * TICK);
    assert.equal(ids.stats().aheadMs, 9);
    clock.ms -= 1500;
    minted.push(ids.next());
    assert.equal(ids.stats().aheadMs, 1510);
    assertIncreasing(minted);
    await ids.close();
    assert.equal(leaser.callsOf("release")[0][1], T + 10);
  });
}

test("a fixed worker cannot run ahead", () => {
  const opening = () => Snowflake.openSync("fixed:7", { maxAheadMs: 1 });
  assert.throws(opening, coded("invalid_argument", "fixed:7"));
});

test("a closed generator refuses every call, and closes again quietly", async () => {
  const ids = await Snowflake.open("fixed:7");
  await Promise.all([ids.close(), ids.close()]);
  await ids.close();
  for (const mint of [ids.next, ids.nextString, ids.tryNext, ids.batch, ids.batchStrings]) {
    assert.throws(() => mint(1), coded("closed"));
  }
  assert.throws(() => ids.fill(new BigInt64Array(1)), coded("closed"));
  await assert.rejects(ids.nextAsync(), coded("closed"));
  await assert.rejects(ids.batchAsync(1), coded("closed"));
  assert.equal(ids.stats().healthy, false);
});

test("closing ends a call that is waiting", async () => {
  const ids = await Snowflake.open("fixed:7", { clock: manualClock() });
  ids.batch(TICK);
  await Promise.all([assert.rejects(ids.nextAsync(), coded("closed")), ids.close()]);
});

test("a closed generator never mints from one opened after it", async (t) => {
  const closed = await Snowflake.open("fixed:7");
  await closed.close();
  const ids = await open(t, "fixed:8");
  assert.throws(() => closed.next(), coded("closed"));
  await closed.close();
  assert.equal(decode(ids.next()).worker, 8);
});

test("`await using` closes a generator", async () => {
  const ids = Snowflake.openSync("fixed:7");
  await ids[Symbol.asyncDispose]();
  assert.throws(() => ids.next(), coded("closed"));
});

test("a fixed worker is refused while another generator has it", async (t) => {
  await open(t, "fixed:7");
  await assert.rejects(Snowflake.open("fixed:7"), coded("invalid_argument"));
});

test("a generator for each call still gives increasing IDs on a fixed worker", async () => {
  const minted = [];
  for (let call = 0; call < 200; call++) {
    const ids = Snowflake.openSync("fixed:7");
    minted.push(ids.next());
    await ids.close();
  }
  assertIncreasing(minted);
});

test("a generator cannot be copied, since the copy would repeat its IDs", async (t) => {
  const ids = await open(t, "fixed:7");
  assert.throws(() => structuredClone(ids), { name: "DataCloneError" });
  assert.throws(() => new Snowflake(ids), coded("invalid_argument", "open"));
});

test("an undefined option counts as absent", async (t) => {
  const ids = await open(t, "fixed:7", { layout: undefined, clock: undefined, lazy: undefined });
  assert.equal(decode(ids.next()).worker, 7);
});
