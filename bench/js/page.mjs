// The races in a browser. `chromium.mjs` bundles and serves this.

import { uuid7 } from "snowmint/uuid";
import { uuid7 as translatedUuid7 } from "snowmint/uuid/js";
import { Races, texts } from "./race.mjs";
import { openWide, snowflakeRivals, uuidRivals } from "./rivals.mjs";

async function measure() {
  const races = new Races("Chromium");
  races.race("UUIDv7 text", [
    ...uuidRivals,
    ["ours", "snowmint/uuid", texts(uuid7)],
    ["ours", "snowmint/uuid/js", texts(translatedUuid7)],
  ]);
  races.race("Snowflake", snowflakeRivals(await openWide()));
  return races.lines.join("\n");
}

measure()
  .catch((error) => `the page failed: ${error}`)
  .then((body) => fetch("/lines", { method: "POST", body }));
