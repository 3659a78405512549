import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { setting, tableCases, UUID4, UUID7 } from "../support/common.mjs";
import { bundle } from "../support/tools.mjs";

const CASES = tableCases();
const FILES = {
  "/": ["text/html", '<!doctype html><script type="module" src="/page.js"></script>'],
  "/page.js": ["text/javascript", bundle('import "./browser/page.mjs";', { platform: "browser" })],
  "/cases.json": ["application/json", JSON.stringify(CASES)],
};
const STRICT_POLICY = "default-src 'self'; script-src 'self'";
const WASM_POLICY = `${STRICT_POLICY} 'wasm-unsafe-eval'`;

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  if (!Object.hasOwn(FILES, pathname)) return response.writeHead(404).end();
  const [type, body] = FILES[pathname];
  const policy = searchParams.get("policy") ?? STRICT_POLICY;
  response.writeHead(200, { "content-type": type, "content-security-policy": policy }).end(body);
});
let browser;

before(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  browser = await chromium.launch({
    executablePath: setting("CHROMIUM"),
    // Chromium's sandbox refuses to start as root.
    chromiumSandbox: process.getuid?.() !== 0,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
});

after(async () => {
  await browser?.close();
  server.close();
});

/** Loads the page, after running `prepare` in it, and returns the result of its `scene`. */
async function visit(scene, { policy = WASM_POLICY, prepare = () => {} } = {}) {
  const page = await browser.newPage();
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error));
  await page.addInitScript(prepare);
  const query = new URLSearchParams({ scene, policy });
  await page.goto(`http://127.0.0.1:${server.address().port}/?${query}`);
  const result = await page.evaluate(() => globalThis.result);
  await page.close();
  assert.deepEqual(uncaught, []);
  return result;
}

test("the shared table holds on wasm", async (t) => {
  const { engine, outcomes } = await visit("table");
  assert.equal(engine, "wasm");
  for (const [index, { name }] of CASES.entries()) {
    await t.test(name, () => assert.equal(outcomes[index].error, undefined));
  }
});

test("both entries mint under a policy that allows only wasm", async () => {
  const outcomes = await visit("uuids");
  for (const [index, form] of [UUID7, UUID7, UUID4, UUID4].entries()) {
    assert.match(outcomes[index].value, form);
  }
});

test("an asynchronous leaser is acquired, renewed and released", async () => {
  const calls = ["acquire", "renew", "release"];
  assert.deepEqual(await visit("lease"), { distinct: 50_000, calls });
});

test("under a strict policy the import succeeds, and first use names the directive", async () => {
  for (const { error } of await visit("uuids", { policy: STRICT_POLICY })) {
    assert.equal(error?.code, "unsupported");
    assert.match(error.message, /wasm-unsafe-eval/);
  }
});

test("without crypto.getRandomValues a UUID is entropy_unavailable", async () => {
  const prepare = () => delete Crypto.prototype.getRandomValues;
  const codes = (await visit("uuids", { prepare })).map(({ error }) => error?.code);
  assert.deepEqual(codes, new Array(4).fill("entropy_unavailable"));
});
