// Mints Snowflake IDs for a while, and writes them to standard output as raw 64-bit integers.
//
//   node mint.mjs LEASER WORKERS LEASE_TTL_MS RUN_MS [IDS_PER_MS]

import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Snowflake } from "snowmint";

const BATCH = 4096;

const [leaser, workers, leaseTtlMs, runMs, pace] = process.argv.slice(2);
const write = promisify(process.stdout.write.bind(process.stdout));

const ids = await Snowflake.open(leaser, { workers, leaseTtlMs: Number(leaseTtlMs) });
const end = performance.now() + Number(runMs);
const batch = new BigUint64Array(Number(pace ?? BATCH));

while (performance.now() < end) {
  let count = 0;
  try {
    for (; count < batch.length; count++) batch[count] = ids.next();
  } catch (error) {
    // The generator is already getting a new lease.
    if (error.code !== "lease_expired") throw error;
  }
  await write(new Uint8Array(batch.buffer, 0, count * batch.BYTES_PER_ELEMENT));
  if (count < BATCH) await sleep(1);
}
await ids.close();
