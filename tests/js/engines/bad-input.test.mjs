import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import * as snowmint from "snowmint";
import { coded, open, T } from "../support/common.mjs";

const { Snowflake } = snowmint;
const WRONG_TYPES = [true, {}, [], Symbol("s"), () => {}, Object.create(null)];
const ABSENT = [undefined, null];
const BAD_COUNTS = [...WRONG_TYPES, ...ABSENT, -1, 1.5, Number.NaN, Infinity, 10_000_001, 2 ** 32];
const BAD_TIMES = [...WRONG_TYPES, ...ABSENT, -1, Number.NaN, Infinity, "soon", new Date("?")];
const BAD_LAYOUTS = [...WRONG_TYPES, 7, "nonsense", "\ud800"];
const BAD_PREFIXES = [
  ...WRONG_TYPES,
  7,
  "User",
  "\u0175ser",
  "\ud800",
  "a\0",
  "a".repeat(1_000_000),
];
const BAD_FIELDS = [...WRONG_TYPES, ...ABSENT, -1, 0.5, 2 ** 32, 2n ** 64n];

function assertRefuses(call, values, ...mentions) {
  for (const value of values) {
    assert.throws(() => call(value), coded("invalid_argument", ...mentions), inspect(value));
  }
}

const ARGUMENTS = [
  ["the count of uuid7Batch", snowmint.uuid7Batch, BAD_COUNTS],
  ["the time of uuid7At", snowmint.uuid7At, [...BAD_TIMES, new Date(-1)]],
  ["the time of uuid7Bounds", snowmint.uuid7Bounds, BAD_TIMES],
  ["the time of bounds", snowmint.bounds, BAD_TIMES],
  ["the time of compose", (time) => snowmint.compose(time, 0, 0), BAD_TIMES],
  ["the worker of compose", (worker) => snowmint.compose(T, worker, 0), BAD_FIELDS],
  ["the sequence of compose", (sequence) => snowmint.compose(T, 0, sequence), BAD_FIELDS],
  ["the layout of decode", (layout) => snowmint.decode(1n, layout), BAD_LAYOUTS],
  [
    "the layout of timestampsMs",
    (layout) => snowmint.timestampsMs(new BigInt64Array(1), layout),
    BAD_LAYOUTS,
  ],
  [
    "the IDs of timestampsMs",
    snowmint.timestampsMs,
    [...WRONG_TYPES, ...ABSENT, [1n], new Float64Array(1)],
  ],
  ["the prefix of typeid", snowmint.typeid, [...BAD_PREFIXES, ...ABSENT]],
  ["the prefix of parseTypeid", (prefix) => snowmint.parseTypeid("", prefix), BAD_PREFIXES],
  ["the prefix of Codec", (prefix) => new snowmint.Codec(prefix), [...BAD_PREFIXES, ...ABSENT]],
  [
    "the options of Codec",
    (bad) => new snowmint.Codec("ord", bad),
    [new Uint8Array(32), { key: "" }, { kye: new Uint8Array(32) }],
  ],
  ["the spec of Layout", (spec) => new snowmint.Layout(spec), BAD_LAYOUTS],
  ["the options of Uuid7Generator", (bad) => new snowmint.Uuid7Generator(bad), [7, { clock: 7 }]],
  ["the options of openSync", (options) => Snowflake.openSync("fixed:7", options), [7, "twitter"]],
  ["the leaser of openSync", Snowflake.openSync, [...WRONG_TYPES, ...ABSENT, 7, { acquire() {} }]],
];

for (const [argument, call, values] of ARGUMENTS) {
  test(`a bad value for ${argument} is invalid_argument`, () => assertRefuses(call, values));
}

test("a value that is no ID is invalid_id", () => {
  const codec = new snowmint.Codec("ord");
  const readers = [
    ...[snowmint.decode, snowmint.uuid7TimestampMs, snowmint.uuidTimestampMs, snowmint.parseUuid],
    ...[snowmint.parseTypeid, snowmint.toBase32, snowmint.fromBase32, codec.encode, codec.decode],
  ];
  for (const value of [...WRONG_TYPES, ...ABSENT, "\ud800", "1\0", "9".repeat(1_000_000)]) {
    for (const read of readers) assert.throws(() => read(value), coded("invalid_id"));
  }
});

test("a bad count takes no ID", async (t) => {
  const ids = await open(t, "fixed:7");
  assertRefuses(ids.batch, BAD_COUNTS);
  assertRefuses(ids.batchStrings, BAD_COUNTS);
  for (const count of BAD_COUNTS) {
    await assert.rejects(ids.batchAsync(count), coded("invalid_argument"));
  }
  assert.equal(ids.stats().ids, 0);
});

test("a bad shard takes no ID", async (t) => {
  const ids = await open(t, "fixed:7", { layout: "worker=8,sequence=8,shard=6" });
  const shards = [...BAD_FIELDS, 64, 64n, -1n, 2n ** 64n + 5n, Number.NaN, "5"];
  assertRefuses(ids.nextInShard, shards, "shard");
  assertRefuses(ids.tryNextInShard, shards, "shard");
  assertRefuses((shard) => ids.batchInShard(shard, 2), shards, "shard");
  assertRefuses((shard) => ids.fillInShard(shard, new BigInt64Array(2)), shards, "shard");
  for (const shard of shards) {
    await assert.rejects(ids.nextInShardAsync(shard), coded("invalid_argument", "shard"));
  }
  assert.equal(ids.stats().ids, 0);
});

test("fill names the arrays that it takes", async (t) => {
  const ids = await open(t, "fixed:7");
  const arrays = [new Float64Array(2), new Uint8Array(16), new ArrayBuffer(16), [0n]];
  assertRefuses(ids.fill, [...arrays, ...WRONG_TYPES, ...ABSENT], "BigInt64Array");
});

test("open rejects rather than throws", async () => {
  await assert.rejects(Snowflake.open(), coded("invalid_argument", "local"));
});

test("an option of the wrong type is refused by its JavaScript name", async () => {
  const wrong = { leaseTtlMs: -1, maxClockStepMs: 0.5, randomSequenceStart: [], clock: T };
  for (const [name, value] of Object.entries(wrong)) {
    const opening = Snowflake.open("fixed:7", { [name]: value });
    await assert.rejects(opening, coded("invalid_argument", name));
  }
});

test("a misspelt option is answered with its camelCase name", async () => {
  for (const name of ["lease_ttl_ms", "leaseTTL"]) {
    const opening = Snowflake.open("fixed:7", { [name]: 1000 });
    await assert.rejects(opening, coded("invalid_argument", "leaseTtlMs"));
  }
  assertRefuses((options) => new snowmint.Uuid7Generator(options), [{ clok: Date.now }], "clock");
});

test("no error repeats a password or a token", async () => {
  const secret = "hunter2";
  for (const [leaser, options] of [
    [`postgres://me:${secret}@db:0/ids`],
    [`postgress://me:${secret}@db/ids`],
    ["fixed:7", { token: { secret } }],
    ["fixed:7", { tokn: secret }],
  ]) {
    await assert.rejects(
      Snowflake.open(leaser, options),
      (error) => error instanceof snowmint.SnowmintError && !inspect(error).includes(secret),
    );
  }
});

test("afterId refuses a number like any other ID", async () => {
  await assert.rejects(Snowflake.open("fixed:7", { afterId: 7 }), /string.*bigint|bigint.*string/);
});
