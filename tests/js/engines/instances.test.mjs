// The package loaded twice in one realm, as Next.js and other bundlers do it.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as first from "snowmint";
import { assertIncreasing, coded, open, scratchFolder, T } from "../support/common.mjs";

const require = createRequire(import.meta.url);
const copy = join(scratchFolder(), "snowmint");
cpSync("node_modules/snowmint", copy, { recursive: true });
const load = (file) => require(join(copy, "dist/npm", file));

const seconds = [load("wasm.cjs"), ...(first.engine() === "native" ? [load("native.cjs")] : [])];

for (const second of seconds) {
  describe(`beside a copy on the ${second.engine()} engine`, () => {
    test("an open fixed worker is refused in either order, also in a layout of the same IDs", async () => {
      for (const [holder, other] of [
        [first, second],
        [second, first],
      ]) {
        const ids = holder.Snowflake.openSync("fixed:3", { layout: "twitter" });
        for (const layout of ["twitter", "twitter,datacenter=0"]) {
          const refusal = coded("invalid_argument", "fixed:3", "twice");
          assert.throws(() => other.Snowflake.openSync("fixed:3", { layout }), refusal);
          await assert.rejects(other.Snowflake.open("fixed:3", { layout }), refusal);
        }
        assertIncreasing([ids.next(), ids.next()]);
        await ids.close();
      }
    });

    test("another worker or layout is free", async (t) => {
      await open(t, "fixed:3");
      await second.Snowflake.openSync("fixed:4").close();
      await second.Snowflake.openSync("fixed:3", { layout: "twitter" }).close();
    });

    test("a lazy generator claims on first use, and mints once the other has closed", async (t) => {
      const late = second.Snowflake.openSync("fixed:5", { lazy: true });
      t.after(late.close);
      const early = await open(t, "fixed:5", { lazy: true });
      const before = early.next();
      for (const mint of [late.next, late.tryNext, () => late.batch(2)]) {
        assert.throws(mint, coded("invalid_argument", "fixed:5"));
      }
      await assert.rejects(late.nextAsync(), coded("invalid_argument", "fixed:5"));
      await early.close();
      assertIncreasing([before, late.next()]);
    });

    test("an injected clock holds the worker too, and leaves no last tick behind", async () => {
      const options = { clock: () => T };
      const ids = first.Snowflake.openSync("fixed:6", options);
      const id = ids.next();
      assert.throws(() => second.Snowflake.openSync("fixed:6", options), coded("invalid_argument"));
      await ids.close();
      const again = second.Snowflake.openSync("fixed:6", options);
      assert.equal(again.next(), id);
      await again.close();
    });
  });
}

test("after a close and a step back of the clock, the other copy continues above", async (t) => {
  const ids = first.Snowflake.openSync("fixed:7");
  const before = ids.next();
  await ids.close();
  const { now } = Date;
  const stepMs = now() - first.decode(before).timestampMs + 300;
  t.mock.method(Date, "now", () => now() - stepMs);
  const next = seconds[0].Snowflake.openSync("fixed:7");
  t.after(next.close);
  assertIncreasing([before, next.next()]);
});
