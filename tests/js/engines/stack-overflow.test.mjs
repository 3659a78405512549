// A stack overflow strikes anywhere in a call. On WebAssembly it is a trap.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runProgram } from "../support/children.mjs";

/** Prints how many values it minted, and how many of them were out of order. */
function overflow({ Snowflake }, { entry, hasOwnLeaser }) {
  let acquisitions = 0;
  const leaser = {
    acquire: ({ nowMs, untilMs }) => ({
      worker: acquisitions++,
      notBeforeMs: nowMs,
      notAfterMs: untilMs,
    }),
    renew: (lease, { untilMs }) => ({ ...lease, notAfterMs: untilMs }),
    release() {},
  };
  const mint = entry
    ? require(entry).uuid7
    : Snowflake.openSync(hasOwnLeaser ? leaser : "fixed:7", { leaseTtlMs: 600_000 }).next;
  let [last, disorders] = [mint(), 0];
  function descend() {
    const value = mint();
    if (!(value > last)) disorders++;
    last = value;
    return descend() + 1;
  }
  // Each round starts a little deeper, so that the stack ends at another place in the call.
  const padded = (depth) => (depth === 0 ? descend() : padded(depth - 1) + 1);
  const errors = new Set();
  for (let round = 0; round < 200; round++) {
    try {
      padded(round % 50);
    } catch (error) {
      errors.add(error.code ?? error.name);
    }
  }
  // The host's `getRandomValues` may overflow too.
  errors.delete("entropy_unavailable");
  const isAbove = mint() > last;
  const opens = Snowflake.openSync("fixed:8").next() > 0n;
  console.log(JSON.stringify({ errors: [...errors], disorders, isAbove, opens, acquisitions }));
}

for (const [name, input] of Object.entries({
  "a fixed worker": {},
  "a user's leaser": { hasOwnLeaser: true },
  snowmint: { entry: "snowmint" },
  "snowmint/uuid": { entry: "snowmint/uuid" },
  "snowmint/uuid/js": { entry: "snowmint/uuid/js" },
})) {
  test(`${name} mints on in order after many stack overflows`, () => {
    assert.deepEqual(JSON.parse(runProgram(overflow, input, ["--stack-size=200"])), {
      errors: ["RangeError"],
      disorders: 0,
      isAbove: true,
      opens: true,
      acquisitions: input.hasOwnLeaser ? 1 : 0,
    });
  });
}
