import assert from "node:assert/strict";
import { test } from "node:test";
import { bounds, compose, decode, Layout, timestampsMs } from "snowmint";
import { coded, manualClock, open, T } from "../support/common.mjs";

test("a layout shows its fields", () => {
  const layout = new Layout("sonyflake");
  const fields = {
    epochMs: 1409529600000,
    tickMs: 10,
    timeBits: 39,
    workerBits: 16,
    sequenceBits: 8,
    datacenterBits: 0,
    order: "sequence-worker",
    endMs: 1409529600000 + 2 ** 39 * 10 - 1,
    maxWorker: 65535,
    maxSequence: 255,
    shardBits: 0,
    maxShard: 0,
  };
  for (const [name, value] of Object.entries(fields)) assert.equal(layout[name], value, name);
});

test("a layout cannot be changed", () => {
  const layout = new Layout();
  assert.equal(Reflect.set(layout, "workerBits", 3), false);
  assert.equal(layout.workerBits, 10);
});

test("an absent layout is the default one", () => {
  assert.equal(`${new Layout()}`, `${new Layout("default")}`);
  assert.equal(compose(T, 7, 1), compose(T, 7, 1, "default"));
  assert.deepEqual(bounds(T), bounds(T, "default"));
  assert.equal(decode(8388636672n).timestampMs, 1704067202000);
});

test("a Layout value goes wherever a spec does", async (t) => {
  const layout = new Layout("discord");
  const ids = await open(t, "fixed:7", { layout, clock: manualClock() });
  const id = ids.next();
  assert.equal(id, compose(T, 7, 0, "discord"));
  assert.equal(id, compose(new Date(T), 7, 0, layout));
  assert.equal(decode(id, layout).timestampMs, T);
  assert.deepEqual(bounds(new Date(T), layout), bounds(T, "discord"));
});

/** Too long for the engine's short cut, so it goes the way that gives the errors. */
const padded = (id) => `${id}`.padStart(200);

test("a bigint, its text and its padded text decode alike, up to the last bit", () => {
  for (const id of [0n, 175928847299117063n, 10n ** 19n - 1n, 10n ** 19n, 2n ** 64n - 1n]) {
    const [first, ...rest] = [padded(id), id, `${id}`].map((form) => decode(form, "discord"));
    for (const fields of rest) assert.deepEqual(Object.entries(fields), Object.entries(first));
  }
});

test("a UUID decodes alike at each length of its text, and leaves nothing for the next ID", () => {
  const uuid = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
  const none = { worker: null, sequence: null, datacenter: null, machine: null, shard: null };
  for (let length = uuid.length; length < 200; length++) {
    assert.deepEqual(decode(uuid.padStart(length)), { timestampMs: 1645557742000, ...none });
    assert.equal(decode("42").sequence, 42);
  }
});

test("text is refused if only the low byte of a character is a digit, or if it is no ID", () => {
  for (const text of ["4\u0132", "\uff34", "42\0", "", "+42", "0x2a", `${2n ** 64n}`]) {
    assert.throws(() => decode(text, "discord"), coded("invalid_id"));
  }
});

test("a bigint decodes in each of more layouts than the engine keeps, turn by turn", () => {
  const specs = Array.from({ length: 50 }, (_, at) => `epoch=${T + at},worker=${at % 11}`);
  for (const spec of [...specs, ...specs]) {
    for (const layout of [spec, new Layout(spec)]) {
      assert.deepEqual(decode(123456789012345n, layout), decode(padded(123456789012345n), spec));
    }
  }
  assert.throws(() => decode(1n, "no such layout"), coded("invalid_argument"));
});

test("a number is refused as an ID, even a small one", () => {
  for (const id of [Number(175928847299117063n), 7]) {
    assert.throws(() => decode(id), coded("invalid_id", "string", "bigint"));
  }
});

test("a bigint outside 64 bits is refused, not wrapped", () => {
  for (const id of [-1n, 2n ** 64n, 2n ** 128n + 5n, -(2n ** 128n) + 5n]) {
    assert.throws(() => decode(id, "discord"), coded("invalid_id"));
  }
});

test("a generator decodes with its own layout", async (t) => {
  const ids = await open(t, "fixed:7", { layout: "sonyflake", clock: manualClock() });
  const { layout, decode: ownDecode } = ids;
  assert.ok(layout instanceof Layout);
  assert.equal(`${layout}`, `${new Layout("sonyflake")}`);
  assert.equal(ownDecode(ids.next()).timestampMs, T);
  assert.equal(ownDecode(ids.nextString()).worker, 7);
});

for (const Column of [BigInt64Array, BigUint64Array]) {
  test(`the times of part of a ${Column.name} are those of decode, and it is left alone`, () => {
    const whole = Column.from({ length: 100_000 }, (_, at) => BigInt(at) * 92_233_720_368_547n);
    const ids = whole.subarray(3);
    const before = ids.slice();
    const expected = Float64Array.from(ids, (id) => decode(id, "twitter").timestampMs);
    assert.deepEqual(timestampsMs(ids, new Layout("twitter")), expected);
    assert.deepEqual(ids, before);
  });
}

test("the top bit is a sign in a signed column, and time in an unsigned one", () => {
  const signed = new BigInt64Array(5000).fill(-1n, 4321);
  assert.throws(() => timestampsMs(signed, "discord"), coded("invalid_id", "4321", "negative"));
  const times = timestampsMs(new BigUint64Array(signed.buffer), "discord");
  assert.equal(times[4321], 1420070400000 + 2 ** 42 - 1);
});
