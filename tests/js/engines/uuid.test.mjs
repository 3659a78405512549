import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Uuid7Generator,
  uuid4,
  uuid7,
  uuid7At,
  uuid7Batch,
  uuid7Bounds,
  uuid7Bytes,
  uuid7TimestampMs,
} from "snowmint";
import { assertIncreasing, coded, manualClock, T, UUID4, UUID7 } from "../support/common.mjs";

const hex = (uuid) => uuid.replaceAll("-", "");

test("UUIDs are well formed and increase across single calls, bytes and batches", () => {
  const minted = [];
  for (let round = 0; round < 500; round++) {
    const texts = [uuid7(), ...uuid7Batch(round)];
    for (const text of texts) assert.match(text, UUID7);
    minted.push(...texts.map(hex), Buffer.from(uuid7Bytes()).toString("hex"));
  }
  assertIncreasing(minted);
});

test("a batch has the size asked for", () => {
  for (const count of [0, 1, 257, 100_000]) assert.equal(new Set(uuid7Batch(count)).size, count);
});

test("a UUID's bytes belong to the caller", () => {
  const bytes = uuid7Bytes();
  const copy = Uint8Array.from(bytes);
  uuid7Bytes();
  uuid7Batch(100_000);
  assert.deepEqual(bytes, copy);
  assert.equal(bytes.buffer.byteLength, 16);
});

test("a UUID carries the millisecond of its call, also after a pause", async () => {
  for (let round = 0; round < 20; round++) {
    await new Promise((resolve) => setTimeout(resolve, round % 3));
    for (let call = 0; call < 20_000; call++) {
      const [before, uuid, after] = [Date.now(), call % 9 ? uuid7() : uuid7Batch(1)[0], Date.now()];
      const stamped = Number.parseInt(hex(uuid).slice(0, 12), 16);
      if (stamped < before || stamped > after) assert.fail(`${before} ${stamped} ${after}`);
    }
  }
});

test("version 4 UUIDs are well formed and distinct", () => {
  const minted = Array.from({ length: 10_000 }, () => uuid4());
  for (const uuid of minted) assert.match(uuid, UUID4);
  assert.equal(new Set(minted).size, minted.length);
});

test("a backfill leaves live UUIDs in the present", () => {
  const before = Date.now();
  assert.match(uuid7At(T), /^019009be-8800-7/);
  uuid7At("2100-01-01");
  const stamped = uuid7TimestampMs(uuid7());
  assert.ok(before <= stamped && stamped <= Date.now());
});

test("a time may be a number, a Date or text", () => {
  for (const time of [T, new Date(T), "2024-06-12T02:00:00+02:00", "2024-06-12"]) {
    const uuid = uuid7At(time);
    const [least, greatest] = uuid7Bounds(time);
    assert.equal(uuid7TimestampMs(uuid), T);
    assertIncreasing([least, uuid, greatest]);
  }
});

test("a Date in January 1970 is not mistaken for seconds", () => {
  assert.equal(uuid7TimestampMs(uuid7At(new Date(1718150400))), 1718150400);
});

test("a million UUIDs on a frozen clock keep its time and increase", () => {
  const generator = new Uuid7Generator({ clock: () => T });
  const minted = Array.from({ length: 1_000_000 }, () => generator.next());
  assertIncreasing(minted);
  assert.equal(uuid7TimestampMs(minted[0]), T);
  assert.equal(uuid7TimestampMs(minted.at(-1)), T);
});

test("order survives a small step back of the clock", () => {
  const clock = manualClock();
  const generator = new Uuid7Generator({ clock });
  const first = generator.next();
  clock.ms -= 5000;
  assertIncreasing([first, generator.next()]);
});

test("one reading far in the future does not date later UUIDs", () => {
  const future = T + 30 * 365 * 86_400_000;
  const clock = manualClock(future);
  const generator = new Uuid7Generator({ clock });
  assert.equal(uuid7TimestampMs(generator.next()), future);
  clock.ms = T;
  assert.equal(uuid7TimestampMs(generator.next()), T);
});

test("two generators on one clock give different UUIDs", () => {
  const first = () => new Uuid7Generator({ clock: () => T }).next();
  assert.notEqual(first(), first());
});

test("a generator needs no options, and its method works detached", () => {
  const { next } = new Uuid7Generator();
  assertIncreasing([next(), next()]);
});

test("a UUID clock in seconds is refused", () => {
  const generator = new Uuid7Generator({ clock: () => T / 1000 });
  assert.throws(() => generator.next(), coded("invalid_argument", "seconds"));
});
