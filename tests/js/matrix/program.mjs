// What `runtime.test.mjs` runs. Its arguments are the shared table, and a node's URL and token.

import process from "node:process";
import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import * as jsEntry from "snowmint/uuid/js";
import { runCase } from "../support/table.mjs";

const { engine, Snowflake } = snowmint;

const failures = [];
for (const row of JSON.parse(process.argv[2])) {
  await runCase(snowmint, row).catch((error) => failures.push(`${row.name}: ${error}`));
}

// Both generators stay open: neither a renewal's timer nor its thread may keep the process alive.
const grant = async ({ nowMs, untilMs }) => ({
  worker: 3,
  notBeforeMs: nowMs,
  notAfterMs: untilMs,
});
const leaser = { acquire: grant, renew: (_, request) => grant(request), release() {} };
const ids = await Snowflake.open(leaser);
const local = await Snowflake.open("local")
  .then((pooled) => pooled.nextAsync())
  .then(
    () => "minted",
    (error) => error.code,
  );

const remote = await Snowflake.open(process.argv[3], { token: process.argv[4], workers: "7" });
const leasedWorker = snowmint.decode(await remote.nextAsync()).worker;
await remote.close();

const report = {
  engine: engine(),
  failures,
  local,
  leasedWorker,
  distinct: new Set([...ids.batch(10_000), ...(await ids.batchAsync(10_000))]).size,
  uuids: [snowmint, uuidEntry, jsEntry].map((entry) => entry.uuid7()),
};
console.log(JSON.stringify(report));
