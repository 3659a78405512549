// Mints UUIDv7s in WebAssembly for a while, and writes them to standard output, 16 bytes each.
//
//   node --no-addons uuids.mjs RUN_MS

import { promisify } from "node:util";
import { engine, uuid7Bytes } from "snowmint";

if (engine() !== "wasm") throw new Error("the native engine was loaded; run `node --no-addons`");

const write = promisify(process.stdout.write.bind(process.stdout));
const end = performance.now() + Number(process.argv[2]);
const buffer = new Uint8Array(16 * 4096);

while (performance.now() < end) {
  for (let offset = 0; offset < buffer.length; offset += 16) buffer.set(uuid7Bytes(), offset);
  await write(buffer);
}
