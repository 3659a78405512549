// Mints Snowflake IDs for a while, and writes them to standard output as raw 64-bit integers.
//
//   node mint.mjs LEASER WORKERS LEASE_TTL_MS RUN_MS

import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Snowflake } from "snowmint";

const [leaser, workers, leaseTtlMs, runMs] = process.argv.slice(2);
const write = promisify(process.stdout.write.bind(process.stdout));

const ids = await Snowflake.open(leaser, { workers, leaseTtlMs: Number(leaseTtlMs) });
const end = performance.now() + Number(runMs);
const buffer = new BigUint64Array(4096);
let filled = 0;

while (performance.now() < end) {
  try {
    for (; filled < buffer.length; filled++) buffer[filled] = ids.next();
    await write(new Uint8Array(buffer.buffer));
    filled = 0;
  } catch (error) {
    if (error.code !== "lease_expired") throw error;
    // The generator is already getting a new lease.
    await sleep(5);
  }
}
await ids.close();
