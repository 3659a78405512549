// The text forms agree with the usual libraries for them.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { fromBase32, parseTypeid, parseUuid, toBase32, typeid, uuidTimestampMs } from "snowmint";
import { TypeID, typeidUnboxed } from "typeid-js";
import { decodeTime, ulid, ulidToUUID } from "ulid";

const PREFIXES = ["user", "", "line_item", "z".repeat(63)];

test("typeid-js writes and reads the same TypeIDs", () => {
  for (let round = 0; round < 1000; round++) {
    const [prefix, uuid] = [PREFIXES[round % 4], parseUuid(randomBytes(16))];
    assert.equal(typeid(prefix, uuid), TypeID.fromUUID(prefix, uuid).toString());
    for (const text of [typeid(prefix), typeidUnboxed(prefix)]) {
      assert.equal(parseTypeid(text, prefix), TypeID.fromString(text, prefix).toUUID());
    }
  }
});

test("the ULIDs of the package ulid are read, and written again", () => {
  for (let round = 0; round < 1000; round++) {
    const text = ulid(randomBytes(6).readUIntBE(0, 6));
    assert.equal(fromBase32(text), ulidToUUID(text).toLowerCase());
    assert.equal(toBase32(fromBase32(text)), text);
    assert.equal(uuidTimestampMs(text), decodeTime(text));
  }
});
