import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Cipher, scatter } from "snowmint";
import { runProgram } from "../support/children.mjs";
import { coded, open } from "../support/common.mjs";

const KEY = Buffer.from("hunter2hunter2hunter2hunter2hunt");

test("minted IDs come back from their public forms, as bigints or as text", async (t) => {
  const { encrypt, decrypt } = new Cipher(KEY);
  const ids = [0n, ...(await open(t, "fixed:7")).batch(1000), 2n ** 63n - 1n];
  const hidden = ids.map(encrypt);
  assert.ok(hidden.every((id, at) => id !== ids[at] && id >= 0n && id < 2n ** 63n));
  assert.deepEqual(hidden.map(decrypt), ids);
  assert.deepEqual(hidden.map(String).map(decrypt), ids);
  assert.deepEqual(ids.map(scatter).map(scatter), ids);
});

test("each tweak gives another map, and an empty one the default", () => {
  const under = (text) => new Cipher(KEY, { tweak: Buffer.from(text) }).encrypt(1n);
  assert.equal(under(""), new Cipher(KEY).encrypt(1n));
  assert.equal(new Set(["", "orders", "users"].map(under)).size, 3);
});

test("the key is copied from just its part of a buffer", () => {
  const padded = Buffer.concat([Buffer.alloc(5), KEY, Buffer.alloc(5)]);
  const cipher = new Cipher(padded.subarray(5, 37));
  padded.fill(0);
  assert.equal(cipher.encrypt(1n), new Cipher(KEY).encrypt(1n));
});

test("a key that is not 32 bytes is refused, and never printed", () => {
  const keys = [String(KEY), KEY.toString("hex"), KEY.subarray(1), [...KEY], new Uint16Array(16)];
  for (const key of [...keys, undefined, null, 7]) {
    assert.throws(
      () => new Cipher(key),
      (error) => coded("invalid_argument", "32")(error) && !/hunter|68756e/.test(error.message),
    );
  }
  assert.doesNotMatch(inspect(new Cipher(KEY), { showHidden: true, depth: 9 }), /hunter|104|68/);
});

test("a tweak in text, and any other option, is refused", () => {
  assert.throws(() => new Cipher(KEY, { tweak: "orders" }), coded("invalid_argument", "bytes"));
  assert.throws(() => new Cipher(KEY, { twek: KEY }), coded("invalid_argument", "`tweak`"));
  assert.throws(() => new Cipher(KEY, KEY), coded("invalid_argument", "options"));
});

test("a number, or anything else that is no ID, is invalid_id", () => {
  const { encrypt, decrypt } = new Cipher(KEY);
  for (const map of [encrypt, decrypt, scatter]) {
    assert.throws(() => map(7), coded("invalid_id", "bigint"));
    for (const value of [-1n, 2n ** 63n, 2n ** 200n, "", "seven", undefined, {}]) {
      assert.throws(() => map(value), coded("invalid_id"));
    }
  }
});

test("a detached method keeps its own key while other ciphers come and go", () => {
  async function program({ Cipher }) {
    const { encrypt } = new Cipher(Buffer.alloc(32, 1));
    const before = encrypt(1n);
    for (let round = 0; round < 5; round++) {
      globalThis.gc();
      await new Promise((resolve) => setTimeout(resolve, 10));
      new Cipher(Buffer.alloc(32, 2)).encrypt(1n);
    }
    console.log(`${encrypt(1n) === before}`);
  }
  assert.equal(runProgram(program, null, ["--expose-gc"]), "true");
});
