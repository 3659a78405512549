import assert from "node:assert/strict";
import { test } from "node:test";
import { compose, decode, Snowflake, Uuid7Generator, uuid7, uuid7TimestampMs } from "snowmint";
import { assertIncreasing, coded, manualClock, open, T } from "../support/common.mjs";

test("each generator reads its own clock", async (t) => {
  const early = await open(t, "fixed:1", { clock: () => T });
  const late = await open(t, "fixed:2", { clock: () => T + 1000 });
  const times = [early, late, early].map((ids) => decode(ids.next()).timestampMs);
  assert.deepEqual(times, [T, T + 1000, T]);
});

test("what a clock throws is kept as the cause, and minting goes on", async (t) => {
  const cause = new RangeError("no time today");
  let broken = false;
  const clock = () => {
    if (broken) throw cause;
    return T;
  };
  for (const generator of [await open(t, "fixed:7", { clock }), new Uuid7Generator({ clock })]) {
    const before = generator.next();
    broken = true;
    assert.throws(
      generator.next,
      (error) => coded("invalid_argument")(error) && error.cause === cause,
    );
    broken = false;
    assertIncreasing([before, generator.next()]);
  }
});

test("a reading that is no time is refused", async (t) => {
  const clock = manualClock();
  const ids = await open(t, "fixed:7", { clock });
  for (clock.ms of [T / 1000, T + 0.5, Number.NaN, -1, undefined, {}, Promise.resolve(T)]) {
    assert.throws(() => ids.next(), coded("invalid_argument"), `${clock.ms}`);
  }
  clock.ms = T;
  assert.equal(ids.next(), compose(T, 7, 0));
});

test("a clock may call the package", async (t) => {
  const ids = await open(t, "fixed:7", { clock: () => uuid7TimestampMs(uuid7()) });
  assertIncreasing([...ids.batch(10_000), ids.next()]);
});

test("a clock that closes its generator in mid-batch gets `closed`", async () => {
  let onReading = () => {};
  const clock = () => {
    onReading();
    return T;
  };
  const ids = await Snowflake.open("fixed:7", { clock });
  onReading = () => {
    onReading = () => {};
    ids.close();
  };
  assert.throws(() => ids.batch(5000), coded("closed"));
  await ids.close();
});

test("a clock that takes away the buffer being filled cannot corrupt it", async (t) => {
  const target = new BigUint64Array(100);
  let moved;
  let armed = false;
  const clock = () => {
    if (armed) moved ??= structuredClone(target, { transfer: [target.buffer] });
    return T;
  };
  const ids = await open(t, "fixed:7", { clock });
  armed = true;
  assert.throws(() => ids.fill(target), coded("invalid_argument"));
  assert.deepEqual(moved, new BigUint64Array(100));
});
