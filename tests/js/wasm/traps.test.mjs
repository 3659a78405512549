// What a new instance takes over from one that has trapped.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import * as jsEntry from "snowmint/uuid/js";
import { assertIncreasing, coded, manualClock, open, T, until } from "../support/common.mjs";
import { AsyncLeaser, grant, SyncLeaser } from "../support/leasers.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

const { Cipher, compose, decode, Snowflake, setLogger, Uuid7Generator, uuid7 } = snowmint;

/** The module reads the clock in the middle of `call`, and an error there stops it as a trap does. */
function trap(call = uuid7) {
  const { now } = Date;
  Date.now = () => assert.fail("no time");
  try {
    assert.throws(call, coded("internal", "no time"));
  } finally {
    Date.now = now;
  }
}

function stepBack(t, ms) {
  const { now } = Date;
  t.mock.method(Date, "now", () => now() - ms);
}

for (const [name, entry] of Object.entries({ snowmint, uuidEntry, jsEntry })) {
  test(`the UUIDs of ${name} stay in order over traps, though the clock steps back`, (t) => {
    const uuids = [entry.uuid7()];
    stepBack(t, 5000);
    for (let round = 0; round < 20; round++) {
      trap(entry.uuid7);
      uuids.push(entry.uuid7());
    }
    assertIncreasing(uuids);
  });
}

test("a fixed worker stays claimed, and continues above its last ID on a clock set back", async (t) => {
  const ids = await open(t, "fixed:7");
  const before = ids.batch(3).at(-1);
  trap(ids.next);
  assert.throws(() => Snowflake.openSync("fixed:7"), coded("invalid_argument"));
  stepBack(t, Date.now() - decode(before).timestampMs + 300);
  trap();
  assertIncreasing([before, ids.next()]);
});

test("a fixed worker that is closed after a trap is opened again above its last ID", async (t) => {
  const ids = await open(t, "fixed:8");
  const before = ids.next();
  trap();
  await ids.close();
  trap();
  assert.throws(ids.next, coded("closed"));
  stepBack(t, Date.now() - decode(before).timestampMs + 300);
  assertIncreasing([before, (await open(t, "fixed:8")).next()]);
});

test("on an injected clock, the tick of the last ID is not used again", async (t) => {
  const clock = manualClock();
  const ids = await open(t, "fixed:9", { clock });
  ids.next();
  trap();
  assert.equal(ids.tryNext(), null);
  clock.ms++;
  assert.equal(ids.next(), compose(clock.ms, 9, 0));
});

for (const Leaser of [SyncLeaser, AsyncLeaser]) {
  test(`the lease of a ${Leaser.name} is kept, and its release covers the last ID`, async () => {
    const [clock, leaser] = [manualClock(), new Leaser()];
    const ids = await Snowflake.open(leaser, { clock });
    trap();
    clock.ms = T + 20;
    assert.equal(ids.next(), compose(T + 20, 3, 0));
    trap();
    await ids.close();
    const [[request], ...more] = leaser.callsOf("acquire");
    assert.deepEqual(more, []);
    assert.deepEqual(leaser.callsOf("release"), [[grant(3, request), T + 20]]);
  });
}

test("a generator that was ahead goes on after its last tick, and releases after that", async () => {
  const [clock, leaser] = [manualClock(), new SyncLeaser()];
  const ids = await Snowflake.open(leaser, { clock, maxAheadMs: 1000 });
  assert.equal(ids.batch(5 * 4096 + 1).at(-1), compose(T + 5, 3, 0));
  trap();
  assert.equal(ids.next(), compose(T + 6, 3, 0));
  trap();
  await ids.close();
  assert.equal(leaser.callsOf("release")[0][1], T + 6);
});

test("a lease that has ended by the next use is replaced", async (t) => {
  const [clock, leaser] = [manualClock(), new SyncLeaser()];
  const ids = await open(t, leaser, { clock });
  trap();
  clock.ms += 3_600_000;
  leaser.answers.acquire = (request) => grant(2, request);
  assert.equal(ids.next(), compose(clock.ms, 2, 0));
});

test("a node's only worker is kept, renewed and released", async (t) => {
  const { url } = await startNode(t);
  const options = { token: TOKEN, workers: "7", acquireTimeoutMs: 4000 };
  const ids = await open(t, url, options);
  const minted = [ids.next()];
  trap();
  minted.push(ids.next());
  await until(() => ids.stats().renewals > 0);
  trap();
  await ids.close();
  assertIncreasing([...minted, (await open(t, url, options)).next()]);
});

test("calls that were waiting at a trap finish", async (t) => {
  const leaser = new AsyncLeaser();
  const ids = await open(t, leaser, { lazy: true, layout: "sequence=4" });
  const batches = [ids.batchAsync(500), ids.batchAsync(500)];
  trap();
  await until(() => ids.stats().ids > 0);
  trap();
  assert.equal(new Set((await Promise.all(batches)).flat()).size, 1000);
});

test("ciphers, layouts and UUID generators go on as before", () => {
  const ciphers = [1, 2].map((byte) => new Cipher(new Uint8Array(32).fill(byte)));
  const layouts = ["twitter", "discord"];
  const results = (at) => [ciphers[at].encrypt(7n), decode(1n << 40n, layouts[at])];
  const before = [results(0), results(1)];
  const clock = manualClock();
  const { next } = new Uuid7Generator({ clock });
  const uuid = next();
  trap();
  // In the other order, so that the new instance gives them other numbers.
  assert.deepEqual([results(1), results(0)].reverse(), before);
  clock.ms -= 5000;
  assertIncreasing([uuid, next()]);
});

test("codecs, TypeIDs and shards go on as before", async (t) => {
  const codec = new snowmint.Codec("ord", { key: new Uint8Array(32) });
  const ids = await open(t, "fixed:11", { layout: "worker=8,sequence=8,shard=6" });
  const [text, typeid, id] = [codec.encode(7n), snowmint.typeid("user"), ids.nextInShard(63)];
  trap(() => snowmint.typeid("user"));
  trap(() => ids.nextInShard(1));
  stepBack(t, 300);
  assert.equal(codec.decode(text), 7n);
  assertIncreasing([typeid, snowmint.typeid("user")]);
  const next = ids.nextInShard(0);
  assertIncreasing([id, next]);
  assert.equal(ids.decode(next).shard, 0);
});

test("the logger hears from the new instance", async (t) => {
  const lines = [];
  setLogger((_, message) => lines.push(message));
  t.after(() => setLogger(null));
  trap();
  await open(t, "fixed:10");
  await until(() => lines.includes("leased worker 10 from fixed:10"));
});

test("a counter fetches new numbers after a trap, and a closed one stays closed", async (t) => {
  const { url } = await startNode(t, { flags: ["--counter", "tickets"] });
  const blocks = await snowmint.Blocks.open(url, "tickets", { token: TOKEN });
  const before = blocks.next();
  trap();
  assert.throws(blocks.next, coded("lease_expired", "asynchronous"));
  assert.equal(await blocks.nextAsync(), before + 1000n);
  await blocks.close();
  trap();
  assert.throws(blocks.next, coded("closed"));
});
