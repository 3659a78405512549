// What tests/vectors.json leaves out about text forms.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Codec, parseTypeid, typeid, uuid7 } from "snowmint";
import { assertIncreasing, coded, UUID7 } from "../support/common.mjs";

const PREFIXES = ["user", "", "line_item", "z".repeat(63)];

test("new TypeIDs keep their prefixes, and share the order of uuid7", () => {
  const uuids = Array.from({ length: 5000 }, (_, at) => {
    const prefix = PREFIXES[at % 5];
    return prefix === undefined ? uuid7() : parseTypeid(typeid(prefix), prefix);
  });
  assert.ok(uuids.every((uuid) => UUID7.test(uuid)));
  assertIncreasing(uuids);
});

test("more prefixes than the package keeps are each right", () => {
  const letters = (number) => `${number}`.replace(/\d/g, (digit) => "abcdefghij"[digit]);
  const prefixes = Array.from({ length: 1200 }, (_, at) => letters(at));
  for (const prefix of [...prefixes, ...prefixes]) {
    assert.match(parseTypeid(typeid(prefix), prefix), UUID7);
  }
});

test("a null UUID is refused, and does not become a new one", () => {
  assert.throws(() => typeid("user", null), coded("invalid_id"));
});

test("a codec works detached, and neither shows its key nor follows a change to it", () => {
  const key = Buffer.alloc(32, 0xab);
  const codec = new Codec("ord", { key });
  const { prefix, encode, decode } = codec;
  const text = encode(42n);
  key.fill(0);
  assert.deepEqual([prefix, encode("42"), decode(text)], ["ord", text, 42n]);
  assert.notEqual(text, new Codec("ord").encode(42n));
  assert.equal(JSON.stringify(codec), '{"prefix":"ord"}');
  assert.doesNotMatch(inspect(codec, { showHidden: true, depth: null }), /171|ab ab/);
});
