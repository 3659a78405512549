import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { decode, Snowflake } from "snowmint";
import { start } from "../support/children.mjs";
import { copyExample } from "../support/examples.mjs";
import { checkTypes, newDatabase, runFramework } from "../support/frameworks.mjs";

process.chdir(copyExample("order-service"));
const { DATABASE_URL } = (await newDatabase()).env;
runFramework("drizzle-kit", ["push"], { DATABASE_URL });

async function startService(t) {
  const { child, nextLine } = start(t, process.execPath, ["server.mjs"], {
    DATABASE_URL,
    PORT: "0",
  });
  const [, worker, origin] = (await nextLine()).match(/^worker (\d+) is listening on (.*)$/);
  async function ask(path, body) {
    const response = await fetch(origin + path, { method: body ? "POST" : "GET", body });
    return { status: response.status, body: await response.json() };
  }
  const order = (item) => ask("/orders", JSON.stringify({ item, quantity: 2 }));
  return { child, worker: Number(worker), ask, order };
}

test("two instances take orders, and paging shows each once, newest first", async (t) => {
  const services = await Promise.all([startService(t), startService(t)]);
  assert.notEqual(services[0].worker, services[1].worker);
  const placing = Array.from({ length: 100 }, (_, at) => services[at % 2].order(`it's no. ${at}`));
  const placed = (await Promise.all(placing)).map(({ status, body }, at) => {
    assert.equal(status, 201);
    assert.equal(typeof body.id, "string");
    const { worker, timestampMs } = decode(body.id);
    assert.deepEqual([worker, timestampMs], [services[at % 2].worker, Date.parse(body.createdAt)]);
    return body;
  });

  const pages = [(await services[0].ask("/orders?limit=25")).body];
  while (pages.at(-1).next !== null) {
    await services[0].order("arrives between pages");
    pages.push((await services[1].ask(`/orders?limit=25&before=${pages.at(-1).next}`)).body);
  }
  assert.equal(pages.length, 4);
  const newestFirst = placed.toSorted((a, b) => Number(BigInt(b.id) - BigInt(a.id)));
  assert.deepEqual(
    pages.flatMap((page) => page.orders),
    newestFirst,
  );
  assert.deepEqual((await services[1].ask(`/orders/${placed[0].id}`)).body, placed[0]);
});

test("a bad request is refused with its reason", async (t) => {
  const { ask } = await startService(t);
  for (const [status, reason, ...request] of [
    [400, /spreadsheet/, "/orders/1.75929E+17"],
    [400, /UUID/, "/orders/019009be-8800-7000-8000-000000000000"],
    [400, /63 bits/, "/orders?before=9223372036854775808"],
    [400, /limit/, "/orders?limit=101"],
    [400, /JSON/, "/orders", "{"],
    [400, /item/, "/orders", "null"],
    [400, /item/, "/orders", '{"item": "\\u0000", "quantity": 1}'],
    [400, /quantity/, "/orders", '{"item": "teapot", "quantity": 1.5}'],
    [413, /long/, "/orders", " ".repeat(5000)],
    [404, /no such/, "/orders/1"],
  ]) {
    const answer = await ask(...request);
    assert.equal(answer.status, status, request[0]);
    assert.match(answer.body.error, reason);
  }
});

test("SIGTERM ends an instance cleanly, and frees its worker", async (t) => {
  const { child, worker, order } = await startService(t);
  await order("teapot");
  child.kill("SIGTERM");
  assert.deepEqual(await once(child, "exit"), [0, null]);
  // Had it not been released, its first span would outlast this time-out.
  const ids = await Snowflake.open(DATABASE_URL, { workers: `${worker}`, acquireTimeoutMs: 5000 });
  assert.equal(ids.stats().worker, worker);
  await ids.close();
});

test("a second push changes neither the table nor the pool", () => {
  assert.match(runFramework("drizzle-kit", ["push"], { DATABASE_URL }), /No changes detected/);
});

test("the example passes the type checker", () => {
  checkTypes("--allowJs", "--checkJs", "--maxNodeModuleJsDepth", "0", "server.mjs");
});
