// IDs as a binary column gives them.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Cipher,
  Codec,
  decode,
  parseUuid,
  scatter,
  toBase32,
  typeid,
  uuid7Bounds,
  uuid7Bytes,
  uuid7TimestampMs,
  uuidTimestampMs,
} from "snowmint";
import { coded, open } from "../support/common.mjs";

const ID = 0x80_0000n;
const BYTES = Buffer.from("0000000000800000", "hex");

test("whatever reads an ID takes its 8 bytes, also from the middle of a buffer", async (t) => {
  const cipher = new Cipher(new Uint8Array(32));
  for (const bytes of [BYTES, Uint8Array.of(9, ...BYTES, 9).subarray(1, 9)]) {
    assert.equal(decode(bytes).timestampMs, 1704067200002);
    for (const read of [
      scatter,
      cipher.encrypt,
      cipher.decrypt,
      toBase32,
      new Codec("ord").encode,
    ]) {
      assert.equal(read(bytes), read(ID));
    }
  }
  assert.ok((await open(t, "fixed:7", { afterId: BYTES })).next() > ID);
});

test("whatever reads a UUID takes its 16 bytes", () => {
  const bytes = Buffer.from("017f22e279b07cc398c4dc0c0c07398f", "hex");
  assert.equal(uuid7TimestampMs(bytes), 1645557742000);
  assert.equal(decode(bytes).timestampMs, 1645557742000);
  assert.equal(uuidTimestampMs(bytes), 1645557742000);
  assert.equal(parseUuid(bytes), "017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
  assert.equal(typeid("order", bytes), "order_01fwhe4ydgfk1shh6w1g60eecf");
  assert.equal(toBase32(bytes), "01FWHE4YDGFK1SHH6W1G60EECF");
  const [before, made, after] = [Date.now(), uuid7TimestampMs(uuid7Bytes()), Date.now()];
  assert.ok(before <= made && made <= after);
});

test("bytes of another length are invalid_id, with that length", () => {
  for (const length of [0, 7, 36, 50_000_000]) {
    for (const read of [decode, scatter, uuid7TimestampMs, uuidTimestampMs, parseUuid, toBase32]) {
      assert.throws(() => read(new Uint8Array(length)), coded("invalid_id", `${length}`));
    }
  }
});

test("the date that tables hold for `never` has bounds", () => {
  for (const time of ["9999-12-31T23:59:59Z", new Date("9999-12-31T23:59:59Z")]) {
    assert.deepEqual(uuid7Bounds(time).map(uuid7TimestampMs), [253402300799000, 253402300799000]);
  }
});
