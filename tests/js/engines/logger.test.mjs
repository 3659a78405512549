import assert from "node:assert/strict";
import { test } from "node:test";
import { Snowflake, setLogger } from "snowmint";
import { runProgram } from "../support/children.mjs";
import { coded, open, until } from "../support/common.mjs";
import { AsyncLeaser, SyncLeaser } from "../support/leasers.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

function record(t) {
  const lines = [];
  setLogger((level, message) => lines.push(`${level}: ${message}`));
  t.after(() => setLogger(null));
  return lines;
}

test("a lost lease is a warning, and a new one a debug line", async (t) => {
  const lines = record(t);
  await open(t, new AsyncLeaser({ renew: () => null }), { leaseTtlMs: 200 });
  await until(() => lines.includes("warn: lost worker 3 of custom"));
  assert.equal(lines[0], "debug: leased worker 3 from custom");
});

test("a renewal that fails in the background is logged with no call to prompt it", async (t) => {
  const { url, child } = await startNode(t);
  await open(t, url, { token: TOKEN, leaseTtlMs: 1000 });
  const lines = record(t);
  child.kill("SIGKILL");
  await until(() => lines.some((line) => /^warn: .*store_unavailable/.test(line)));
  assert.ok(!lines.join().includes(TOKEN));
});

test("what a close logs has arrived when it resolves, and nothing arrives after null", async (t) => {
  const lines = record(t);
  const failToRelease = () =>
    Snowflake.openSync(new SyncLeaser({ release: () => assert.fail("down") })).close();
  await failToRelease();
  assert.match(lines.at(-1), /^warn: .*worker 3/);
  setLogger(null);
  await failToRelease();
  assert.deepEqual([record(t), lines.length], [[], 2]);
});

test("a logger may mint or throw, keeps no process alive, and gets the last lines at exit", () => {
  function program({ Snowflake, setLogger, uuid7 }) {
    console.error = (text) => console.log(text);
    setLogger(() => {
      throw new Error(uuid7());
    });
    Snowflake.openSync("fixed:7").next();
    process.exit();
  }
  assert.match(runProgram(program), /^snowmint: the logger threw on "leased worker 7/);
  assert.equal(
    runProgram(({ setLogger }) => setLogger(console.log)),
    "",
  );
});

test("a logger that is no function is refused", () => {
  assert.throws(() => setLogger(console), coded("invalid_argument", "function"));
});

for (const entry of ["snowmint", "snowmint/uuid", "snowmint/uuid/js"]) {
  test(`uuid7 of ${entry} warns once of a time, and never as a callback`, () => {
    function program(_, entry) {
      const { uuid7 } = require(entry);
      process.emitWarning = (message) => console.log(message);
      Array.from([{ msecs: 1 }, new Date(), 7, null], uuid7);
      uuid7({ name: "a document, as an ORM passes it" });
      console.log("quiet");
      uuid7({ msecs: 1718150400000 });
      uuid7({ msecs: 1718150400000 });
    }
    assert.match(runProgram(program, entry), /^quiet\n.*uuid7At.*$/);
  });
}

test("that warning goes to the logger, also for a Date", () => {
  function program({ setLogger, uuid7 }) {
    setLogger(console.log);
    uuid7(new Date());
  }
  assert.match(runProgram(program), /^warn .*uuid7At.*$/);
});
