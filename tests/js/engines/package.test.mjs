import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import * as jsEntry from "snowmint/uuid/js";
import { runNode } from "../support/children.mjs";
import { assertIncreasing, setting, UUID4, UUID7 } from "../support/common.mjs";

const require = createRequire(import.meta.url);
const namesOf = (module) => Object.keys(module).sort();

const UUID_NAMES = ["SnowmintError", "uuid4", "uuid7", "uuid7Bytes"];
const NAMES = [
  ...UUID_NAMES,
  ...["Uuid7Generator", "uuid7At", "uuid7Batch", "uuid7Bounds", "uuid7TimestampMs"],
  ...["Layout", "Snowflake", "bounds", "compose", "decode", "engine"],
  ...["Blocks", "Cipher", "scatter", "setLogger"],
  ...["Codec", "fromBase32", "parseTypeid", "parseUuid", "toBase32", "typeid"],
  ...["timestampsMs", "uuidTimestampMs"],
];

test("the runtime gets the engine meant for it", () => {
  assert.equal(snowmint.engine(), setting("ENGINE"));
});

test("each entry exports its public names and nothing else", () => {
  assert.deepEqual(namesOf(snowmint), NAMES.toSorted());
  assert.deepEqual(namesOf(uuidEntry), UUID_NAMES);
  assert.deepEqual(namesOf(jsEntry), UUID_NAMES);
});

test("import and require give one instance", () => {
  assert.deepEqual({ ...require("snowmint") }, { ...snowmint });
  assert.deepEqual({ ...require("snowmint/uuid") }, { ...uuidEntry });
  assert.deepEqual({ ...require("snowmint/uuid/js") }, { ...jsEntry });
});

test("the package has no install script, and needs no other package", () => {
  // pnpm and Yarn read this alone as an optional peer. With `peerDependencies`, npm would ask a registry.
  const { peerDependenciesMeta, ...rest } = require("snowmint/package.json");
  assert.ok(Object.values(peerDependenciesMeta).every((peer) => peer.optional));
  const fields = Object.keys(rest);
  assert.deepEqual(
    fields.filter((field) => /scripts|dependencies|gyp/i.test(field)),
    [],
  );
});

test("the UUID entry mints like the main one", () => {
  assert.match(uuidEntry.uuid7(), UUID7);
  assert.match(uuidEntry.uuid4(), UUID4);
  const bytesInHex = () => Buffer.from(uuidEntry.uuid7Bytes()).toString("hex");
  const textInHex = () => uuidEntry.uuid7().replaceAll("-", "");
  assertIncreasing(Array.from({ length: 1000 }, (_, at) => (at % 2 ? bytesInHex() : textInHex())));
});

test("an error of one entry is an instance of the other's class, but not of a subclass", () => {
  class Refusal extends snowmint.SnowmintError {}
  const error = new uuidEntry.SnowmintError("closed", "no more");
  assert.ok(error instanceof snowmint.SnowmintError);
  assert.ok(!(error instanceof Refusal));
  assert.ok(new Refusal("closed", "no more") instanceof Refusal);
  assert.ok(!(new Error("other") instanceof snowmint.SnowmintError));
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
    watch(process, "on", "once", "dlopen");
    require("snowmint");
    require("snowmint/uuid");
    require("snowmint/uuid/js");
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
