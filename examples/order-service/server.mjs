// An order service. Start as many as you like on one database: each leases its own worker there.

import { once } from "node:events";
import { createServer } from "node:http";
import { drizzle } from "drizzle-orm/node-postgres";
import { decode, SnowmintError } from "snowmint";
import { findOrder, insertOrder, listOrders } from "./orders.mjs";
import { DATABASE_URL, ids } from "./schema.mjs";

const MAX_BODY_BYTES = 4096;
const MAX_PAGE = 100;
const MAX_QUANTITY = 1_000_000;

const { PORT = "3000" } = process.env;

// Takes the lease now, so that the first order does not wait for it.
await ids.nextAsync();
const database = drizzle(DATABASE_URL);
const pool = database.$client;
pool.on("error", (error) => console.error(`an idle connection failed: ${error.message}`));

/** A mistake of the client's. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @returns {Promise<[status: number, body: object]>}
 */
async function route(request) {
  const [path, search] = (request.url ?? "").split("?");
  if (request.method === "POST" && path === "/orders") {
    const { item, quantity } = await readJson(request);
    if (typeof item !== "string" || !/^\P{Cc}+$/u.test(item)) {
      throw new Refusal(400, "`item` must be a line of text");
    }
    const order = { item, quantity: checkCount("quantity", quantity, MAX_QUANTITY) };
    return [201, await insertOrder(database, order)];
  }
  if (request.method === "GET" && path === "/orders") {
    const query = new URLSearchParams(search);
    const before = query.get("before");
    const limit = checkCount("limit", Number(query.get("limit") ?? 20), MAX_PAGE);
    return [
      200,
      await listOrders(database, { before: before === null ? null : checkId(before), limit }),
    ];
  }
  if (request.method === "GET" && path.startsWith("/orders/")) {
    const order = await findOrder(database, checkId(path.slice("/orders/".length)));
    if (order) return [200, order];
  }
  throw new Refusal(404, "there is no such order or route");
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @returns {Promise<Record<string, unknown>>}
 */
async function readJson(request) {
  let body = Buffer.alloc(0);
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    body = Buffer.concat([body, chunk]);
    if (body.length > MAX_BODY_BYTES) throw new Refusal(413, "the body is too long");
  }
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    throw new Refusal(400, "the body must be JSON");
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {number} most
 * @returns {number}
 */
function checkCount(name, value, most) {
  if (typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= most) {
    return value;
  }
  throw new Refusal(400, `\`${name}\` must be a whole number from 1 to ${most}`);
}

/**
 * @param {string} text
 * @returns {bigint}
 */
function checkId(text) {
  // `decode` throws `invalid_id` for what is no ID, but it also takes a UUID, which has no worker.
  if (decode(text).worker === null) throw new Refusal(400, "an order's ID is no UUID");
  return BigInt(text);
}

/**
 * @param {unknown} error
 * @returns {[status: number, body: object]}
 */
function explain(error) {
  if (error instanceof Refusal) return [error.status, { error: error.message }];
  if (error instanceof SnowmintError && error.code === "invalid_id") {
    return [400, { error: error.message }];
  }
  console.error(error);
  return [503, { error: "the service cannot answer now; try again" }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await route(request).catch(explain);
  response.writeHead(status, { "content-type": "application/json" });
  response.end(`${JSON.stringify(body)}\n`);
});
await once(server.listen(Number(PORT), "127.0.0.1"), "listening");

// A signal without a handler would leave the lease to expire.
const stopped = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
console.log(`worker ${ids.stats().worker} is listening on http://127.0.0.1:${port}`);

await stopped;
await once(server.close(), "close");
await Promise.all([ids.close(), pool.end()]);
