// The page's own script does the work: code sent by the debugger is exempt from a CSP.

import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import { runCase } from "../support/table.mjs";

/** What a call returns, or the code and message of what it throws. */
async function outcome(call) {
  try {
    return { value: await call() };
  } catch ({ code, message }) {
    return { error: { code, message } };
  }
}

const SCENES = {
  async table() {
    const cases = await (await fetch("/cases.json")).json();
    const outcomes = [];
    for (const row of cases) outcomes.push(await outcome(() => runCase(snowmint, row)));
    return { engine: snowmint.engine(), outcomes };
  },

  async uuids() {
    const mints = [snowmint.uuid7, uuidEntry.uuid7, snowmint.uuid4, uuidEntry.uuid4];
    return Promise.all(mints.map(outcome));
  },

  async lease() {
    const calls = new Set();
    const grant = async (method, { nowMs, untilMs }) => {
      calls.add(method);
      return { worker: 3, notBeforeMs: nowMs, notAfterMs: untilMs };
    };
    const leaser = {
      acquire: (request) => grant("acquire", request),
      renew: (_, request) => grant("renew", request),
      release: async () => void calls.add("release"),
    };
    const ids = await snowmint.Snowflake.open(leaser, { leaseTtlMs: 500 });
    const distinct = new Set(await ids.batchAsync(50_000)).size;
    while (!calls.has("renew")) await new Promise((resolve) => setTimeout(resolve, 10));
    await ids.close();
    return { distinct, calls: [...calls] };
  },
};

globalThis.result = SCENES[new URLSearchParams(location.search).get("scene")]();
