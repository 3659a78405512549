// The page's own script does the work: code sent by the debugger is exempt from a CSP.
// The same script runs as the Web Worker.

import * as snowmint from "snowmint";
import * as uuidEntry from "snowmint/uuid";
import * as jsEntry from "snowmint/uuid/js";
import { runCase } from "../support/table.mjs";

const query = Object.fromEntries(new URLSearchParams(location.search));

/** What a call returns, or the code and message of what it throws. */
function outcome(call) {
  try {
    return { value: call() };
  } catch ({ code, message }) {
    return { error: { code, message } };
  }
}

const SCENES = {
  async table() {
    const cases = await (await fetch("/cases.json")).json();
    const report = { engine: snowmint.engine(), passed: 0, failures: [] };
    for (const row of cases) {
      await runCase(snowmint, row).then(
        () => report.passed++,
        (error) => report.failures.push(`${row.name}: ${error}`),
      );
    }
    return report;
  },

  uuids() {
    const mint = ({ uuid7, uuid4 }) => [outcome(uuid7), outcome(uuid4)];
    return { main: mint(snowmint), uuid: mint(uuidEntry), js: mint(jsEntry) };
  },

  noEntropy() {
    delete Crypto.prototype.getRandomValues;
    return SCENES.uuids();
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

  async fakeTimers() {
    const nowMs = Date.now();
    Date.now = () => nowMs;
    globalThis.setTimeout = () => 0;
    const ids = await snowmint.Snowflake.open("fixed:7");
    return ids.batchAsync(10_000).catch((error) => error.code);
  },

  overflow() {
    const ids = snowmint.Snowflake.openSync("fixed:7");
    const descend = () => ids.next() + descend();
    const before = ids.next();
    for (let round = 0; round < 20; round++) outcome(descend);
    return outcome(() => ids.next() > before);
  },

  async service() {
    const options = { token: query.token, workers: "7", leaseTtlMs: 1000 };
    const ids = await snowmint.Snowflake.open(query.node, options).catch((error) => error);
    if (ids instanceof Error) return { code: ids.code, message: ids.message };
    const minted = await ids.batchAsync(10_000);
    while (ids.stats().renewals === 0) await new Promise((resolve) => setTimeout(resolve, 10));
    minted.push(await ids.nextAsync());
    await ids.close();
    return { engine: snowmint.engine(), ids: minted.map(String) };
  },
};

const scope = globalThis.constructor.name;

async function play() {
  if (scope === query.scope) return { scope, result: await SCENES[query.scene]() };
  const worker = new Worker(`/page.js${location.search}`, { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });
}

if (scope === "Window") globalThis.outcome = play();
else play().then(postMessage, reportError);
