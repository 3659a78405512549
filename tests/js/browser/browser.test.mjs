import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { decode } from "snowmint";
import { launchBrowser, serveSite } from "../support/browsers.mjs";
import { bundle } from "../support/bundlers.mjs";
import { assertIncreasing, tableCases, UUID4, UUID7 } from "../support/common.mjs";
import { startNode, TOKEN } from "../support/service.mjs";

const CASES = tableCases();
const FILES = {
  "/": ["text/html", '<!doctype html><script type="module" src="/page.js"></script>'],
  "/page.js": ["text/javascript", await bundle("browser/page.mjs")],
  "/cases.json": ["application/json", JSON.stringify(CASES)],
};
const STRICT_POLICY = "default-src 'self'; script-src 'self'";
const WASM_POLICY = `${STRICT_POLICY} 'wasm-unsafe-eval'`;

let site;
let browser;

before(async () => {
  site = await serveSite(FILES, STRICT_POLICY);
  browser = await launchBrowser(site);
});

after(async () => {
  await browser?.close();
  site.close();
});

/** Loads the page, and returns the result of the scene that `query` names. */
async function visit(query) {
  const page = await browser.newPage();
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error));
  const search = new URLSearchParams({ policy: WASM_POLICY, ...query });
  await page.goto(`${site.origin}/?${search}`, { timeout: 0 });
  const { scope, result } = await page.evaluate(() => globalThis.outcome);
  await page.close();
  // Firefox reports what a policy has blocked in the same way, although the page caught it.
  const isNotice = ({ message }) => /^(Content-Security-Policy|Cross-Origin Request)/.test(message);
  assert.deepEqual(
    uncaught.filter((error) => !isNotice(error)),
    [],
  );
  assert.equal(scope, query.scope);
  return result;
}

function leaseFrom({ url }, scope, token = TOKEN) {
  const policy = `${WASM_POLICY}; connect-src ${url}`;
  return visit({ scope, scene: "service", policy, node: url, token });
}

function assertMints([seventh, fourth]) {
  assert.match(seventh.value, UUID7);
  assert.match(fourth.value, UUID4);
}

for (const [place, scope] of [
  ["a page", "Window"],
  ["a Web Worker", "DedicatedWorkerGlobalScope"],
]) {
  test(`in ${place}, the shared table holds on wasm`, async () => {
    assert.deepEqual(await visit({ scope, scene: "table" }), {
      engine: "wasm",
      passed: CASES.length,
      failures: [],
    });
  });

  test(`in ${place}, every entry mints under a policy that allows only wasm`, async () => {
    const { main, uuid, js } = await visit({ scope, scene: "uuids" });
    for (const outcomes of [main, uuid, js]) assertMints(outcomes);
  });

  test(`in ${place}, an asynchronous leaser is acquired, renewed and released`, async () => {
    const calls = ["acquire", "renew", "release"];
    assert.deepEqual(await visit({ scope, scene: "lease" }), { distinct: 50_000, calls });
  });

  test(`in ${place}, a wait ends although no timer fires`, async () => {
    assert.equal(await visit({ scope, scene: "fakeTimers" }), "sequence_exhausted");
  });

  test(`in ${place}, minting goes on after stack overflows`, async () => {
    assert.deepEqual(await visit({ scope, scene: "overflow" }), { value: true });
  });

  test(`in ${place}, a strict policy leaves the entry that the others' errors name`, async () => {
    const { main, uuid, js } = await visit({ scope, scene: "uuids", policy: STRICT_POLICY });
    for (const { error } of [...main, ...uuid]) {
      assert.equal(error?.code, "unsupported");
      assert.match(error.message, /wasm-unsafe-eval.*snowmint\/uuid\/js/);
    }
    assertMints(js);
  });

  test(`in ${place} without crypto.getRandomValues, a UUID is entropy_unavailable`, async () => {
    const outcomes = Object.values(await visit({ scope, scene: "noEntropy" })).flat();
    const codes = outcomes.map(({ error }) => error?.code);
    assert.deepEqual(codes, new Array(6).fill("entropy_unavailable"));
  });
}

test("a page and then a Web Worker lease one worker from a node that allows their origin", async (t) => {
  const node = await startNode(t, { flags: ["--allow-origin", site.origin] });
  const reports = [
    await leaseFrom(node, "Window"),
    await leaseFrom(node, "DedicatedWorkerGlobalScope"),
  ];
  for (const { engine, message, ids } of reports) {
    assert.equal(engine, "wasm", message);
    assert.equal(ids.length, 10_001);
    assert.equal(decode(ids[0]).worker, 7);
  }
  assertIncreasing(reports.flatMap(({ ids }) => ids.map(BigInt)));
  assert.equal((await leaseFrom(node, "Window", "wrong")).code, "store_denied");
});

test("a page whose origin is not allowed is told of the flag", async (t) => {
  const { code, message } = await leaseFrom(await startNode(t), "Window");
  assert.equal(code, "store_unavailable");
  assert.match(message, /--allow-origin/);
});
