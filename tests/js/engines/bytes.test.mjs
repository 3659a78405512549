// IDs as a binary column gives them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Cipher, decode, scatter, uuid7Bounds, uuid7Bytes, uuid7TimestampMs } from "snowmint";
import { coded, open } from "../support/common.mjs";

const ID = 0x80_0000n;
const BYTES = Buffer.from("0000000000800000", "hex");

test("whatever reads an ID takes its 8 bytes, also from the middle of a buffer", async (t) => {
  const cipher = new Cipher(new Uint8Array(32));
  for (const bytes of [BYTES, Uint8Array.of(9, ...BYTES, 9).subarray(1, 9)]) {
    assert.equal(decode(bytes).timestampMs, 1704067200002);
    for (const read of [scatter, cipher.encrypt, cipher.decrypt]) {
      assert.equal(read(bytes), read(ID));
    }
  }
  assert.ok((await open(t, "fixed:7", { afterId: BYTES })).next() > ID);
});

test("whatever reads a UUID takes its 16 bytes", () => {
  const bytes = Buffer.from("017f22e279b07cc398c4dc0c0c07398f", "hex");
  assert.equal(uuid7TimestampMs(bytes), 1645557742000);
  assert.equal(decode(bytes).timestampMs, 1645557742000);
  const [before, made, after] = [Date.now(), uuid7TimestampMs(uuid7Bytes()), Date.now()];
  assert.ok(before <= made && made <= after);
});

test("bytes of another length are invalid_id, with that length", () => {
  for (const length of [0, 7, 36, 50_000_000]) {
    for (const read of [decode, scatter, uuid7TimestampMs]) {
      assert.throws(() => read(new Uint8Array(length)), coded("invalid_id", `${length}`));
    }
  }
});

test("the date that tables hold for `never` has bounds", () => {
  for (const time of ["9999-12-31T23:59:59Z", new Date("9999-12-31T23:59:59Z")]) {
    assert.deepEqual(uuid7Bounds(time).map(uuid7TimestampMs), [253402300799000, 253402300799000]);
  }
});
