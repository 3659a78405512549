import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import { runNode } from "../support/children.mjs";
import { assertIncreasing, coded, setting, T, UUID4, UUID7 } from "../support/common.mjs";

const require = createRequire(import.meta.url);
const namesOf = (module) => Object.keys(module).sort();

const UUID_NAMES = [
  "SnowmintError",
  "Uuid7Generator",
  "uuid4",
  "uuid7",
  "uuid7At",
  "uuid7Batch",
  "uuid7Bounds",
  "uuid7Bytes",
  "uuid7TimestampMs",
];
const NAMES = [...UUID_NAMES, "Layout", "Snowflake", "bounds", "compose", "decode", "engine"];

test("the runtime gets the engine meant for it", () => {
  assert.equal(snowmint.engine(), setting("ENGINE"));
});

test("each entry exports its public names and nothing else", () => {
  assert.deepEqual(namesOf(snowmint), NAMES.toSorted());
  assert.deepEqual(namesOf(uuidEntry), UUID_NAMES);
});

test("import and require give one instance", () => {
  assert.deepEqual({ ...require("snowmint") }, { ...snowmint });
  assert.deepEqual({ ...require("snowmint/uuid") }, { ...uuidEntry });
});

test("the UUID entry mints, backfills and refuses like the main one", () => {
  assert.match(uuidEntry.uuid7(), UUID7);
  assert.match(uuidEntry.uuid4(), UUID4);
  assertIncreasing(uuidEntry.uuid7Batch(100));
  assert.equal(uuidEntry.uuid7TimestampMs(uuidEntry.uuid7At(T)), T);
  assert.deepEqual(uuidEntry.uuid7Bounds(T), snowmint.uuid7Bounds(T));
  assert.throws(() => uuidEntry.uuid7At(T / 1000), coded("invalid_argument", "seconds"));
});

test("UUIDs increase across both entries", () => {
  const entries = [snowmint, uuidEntry];
  assertIncreasing(Array.from({ length: 10_000 }, (_, at) => entries[at % 2].uuid7()));
});

test("importing reads no clock or randomness, sets no timer or hook, and compiles no wasm", () => {
  function program() {
    const touched = [];
    const watch = (owner, ...names) => {
      for (const name of names) {
        const note = (act) => (original, first, second) => {
          touched.push(name);
          return act(original, first, second);
        };
        const traps = { apply: note(Reflect.apply), construct: note(Reflect.construct) };
        owner[name] = new Proxy(owner[name], traps);
      }
    };
    watch(Date, "now");
    watch(performance, "now");
    watch(crypto, "getRandomValues");
    watch(globalThis, "setTimeout", "setInterval", "TextDecoder", "TextEncoder");
    watch(WebAssembly, "Module", "Instance", "compile", "instantiate");
    watch(process, "on", "once");
    require("snowmint");
    require("snowmint/uuid");
    console.log(JSON.stringify(touched));
  }
  assert.equal(runNode(["--eval", `(${program})()`]), "[]");
});

test("a SnowmintError is an Error with a name and a code", () => {
  const error = new snowmint.SnowmintError("store_denied", "the password was refused");
  assert.ok(error instanceof Error);
  assert.equal(error.name, "SnowmintError");
  assert.equal(error.code, "store_denied");
  assert.match(error.message, /the password was refused/);
});
