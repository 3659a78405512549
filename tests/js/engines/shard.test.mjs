// What tests/vectors.json leaves out about a layout that has a shard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { compose, decode, Layout } from "snowmint";
import { assertIncreasing, coded, manualClock, open, T } from "../support/common.mjs";
import { AsyncLeaser } from "../support/leasers.mjs";

const layout = "worker=8,sequence=8,shard=6";

test("each way to mint fills the shard, and IDs increase across shards and ticks", async (t) => {
  const ids = await open(t, "fixed:7", { layout });
  const all = [];
  for (let shard = 63; shard >= 0; shard -= 9) {
    const minted = [ids.nextInShard(shard), await ids.nextInShardAsync(BigInt(shard))];
    minted.push(...ids.batchInShard(shard, 1500));
    const column = new BigInt64Array(1500);
    ids.fillInShard(shard, column);
    minted.push(...column);
    assert.deepEqual(new Set(minted.map((id) => id % 64n)), new Set([BigInt(shard)]));
    assert.equal(ids.decode(minted[0]).shard, shard);
    all.push(...minted);
  }
  assertIncreasing(all);
});

test("calls that wait side by side keep their own shards", async (t) => {
  const ids = await open(t, new AsyncLeaser(), {
    layout: "worker=8,sequence=2,shard=6",
    lazy: true,
  });
  const shards = Array.from({ length: 64 }, (_, shard) => shard);
  const minted = await Promise.all(shards.map(ids.nextInShardAsync));
  assert.deepEqual(
    minted.map((id) => ids.decode(id).shard),
    shards,
  );
  assert.equal(new Set(minted.map((id) => id / 64n)).size, 64);
});

test("tryNextInShard gives null in a full tick", async (t) => {
  const ids = await open(t, "fixed:7", { layout, clock: manualClock() });
  ids.batchInShard(1, 255);
  assert.equal(ids.tryNextInShard(5), compose(T, 7, 255, layout, 5));
  assert.equal(ids.tryNextInShard(6), null);
});

test("no call mints without a shard, even once a tick has begun", async (t) => {
  const ids = await open(t, "fixed:7", { layout });
  const refused = coded("invalid_argument", "shard");
  // An argument that a callback is given is no shard.
  const calls = [ids.next, ids.nextString, ids.tryNext, ids.batch, ids.batchStrings];
  for (const mint of [...calls, (index) => ids.fill(new BigInt64Array(1), index)]) {
    ids.nextInShard(5);
    assert.throws(() => mint(1, 1), refused);
  }
  await assert.rejects(ids.nextAsync(), refused);
});

test("the widest shard is exact, as a number and as a bigint", async (t) => {
  const wide = new Layout("tick=4294967295,time=9,worker=0,sequence=1,shard=53");
  assert.deepEqual([wide.shardBits, wide.maxShard], [53, Number.MAX_SAFE_INTEGER]);
  const ids = await open(t, "fixed:0", { layout: wide, clock: manualClock() });
  assert.throws(() => ids.nextInShard(2n ** 53n + 1n), coded("invalid_argument"));
  for (const id of [ids.nextInShard(wide.maxShard), ids.nextInShard(2n ** 53n - 1n)]) {
    assert.equal(decode(id, wide).shard, wide.maxShard);
    assert.deepEqual(decode(`${id}`.padStart(200), wide), decode(id, wide));
  }
});
