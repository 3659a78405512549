import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { eq, inArray, relations } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import { decode, SnowmintError } from "snowmint";
import { snowflake } from "snowmint/drizzle";
import { runNode } from "../support/children.mjs";
import { assertIncreasing, coded } from "../support/common.mjs";
import {
  checkTypes,
  compile,
  enterSamples,
  newDatabase,
  runFramework,
} from "../support/frameworks.mjs";

const ID = 175928847299117063n;

enterSamples();
const { database, env } = await newDatabase();
Object.assign(process.env, env);
const { ids, orders, lines } = await import(compile("schema.ts"));
after(() => ids.close());
const ofLines = relations(lines, ({ one }) => ({
  order: one(orders, { fields: [lines.orderId], references: [orders.id] }),
}));
const db = drizzle(database, { schema: { orders, lines, ofLines } });
const rowsOf = async (text) => (await database.query({ text, rowMode: "array" })).rows;

test("drizzle-kit makes no serial, takes no lease, and then finds no change", async () => {
  const generate = ["generate", "--dialect=postgresql", "--schema=schema.ts", "--name=orders"];
  runFramework("drizzle-kit", generate, env);
  const migration = readFileSync("drizzle/0000_orders.sql", "utf8");
  assert.match(migration, /"id" bigint PRIMARY KEY NOT NULL,\s+"order_id" bigint NOT NULL\n/);
  await migrate(db, { migrationsFolder: "drizzle" });
  assert.match(runFramework("drizzle-kit", generate, env), /No schema changes/);
  assert.deepEqual(await rowsOf("SELECT to_regclass('snowmint.records')"), [[null]]);
  await assert.rejects(rowsOf("INSERT INTO orders (customer) VALUES ('Ada')"), /not-null/);
});

test("each row without an ID gets one, and a foreign key gets none", async () => {
  const rows = [{ id: ID, customer: "Ada" }, ...Array(1000).fill({ customer: "Bob" })];
  const saved = await db.insert(orders).values(rows).returning();
  const [given, ...minted] = saved.map((order) => order.id);
  assert.deepEqual([given, ids.stats().ids], [ID, 1000]);
  assertIncreasing(minted);
  assert.equal(decode(minted[0]).worker, ids.stats().worker);
  assert.deepEqual(await rowsOf("SELECT max(id) FROM orders"), [[`${minted.at(-1)}`]]);
  await assert.rejects(db.insert(lines).values({}), ({ cause }) => cause.column === "order_id");
});

test("a query takes a bigint or digits, and refuses a number", async () => {
  const find = async (id) =>
    await db
      .select()
      .from(orders)
      .where(inArray(orders.id, [id]));
  for (const id of [ID, `${ID}`]) assert.deepEqual(await find(id), [{ id: ID, customer: "Ada" }]);
  for (const id of [Number(ID), 7, "1.75929E+17", `${2n ** 63n}`]) {
    await assert.rejects(find(id), coded("invalid_id"));
    await assert.rejects(
      async () => await db.insert(lines).values({ orderId: id }),
      coded("invalid_id"),
    );
  }
});

test("a nested row never has a rounded ID, and both remedies work", async () => {
  await db.insert(lines).values({ orderId: ID });
  const nested = async (order) => (await db.query.lines.findFirst({ with: { order } })).order;
  await assert.rejects(nested(true), coded("invalid_id", "use a join"));
  assert.deepEqual(await nested({ columns: { id: false } }), { customer: "Ada" });
  const [joined] = await db.select().from(lines).innerJoin(orders, eq(orders.id, lines.orderId));
  assert.equal(joined.orders.id, ID);

  // A layout of 53 bits has IDs that a number holds.
  await db.insert(orders).values({ id: 2n ** 53n - 1n, customer: "Cy" });
  await db.update(lines).set({ orderId: 2n ** 53n - 1n });
  assert.equal((await nested(true)).id, 2n ** 53n - 1n);
});

test("what is no name or no open generator is refused at once", () => {
  const mistakes = [[ids], ["id", undefined], ["id", ids.next], ["id", Promise.resolve(ids)]];
  for (const args of mistakes) assert.throws(() => snowflake(...args), coded("invalid_argument"));
});

test("import and require both use the main entry's own engine", () => {
  const required = createRequire(import.meta.url)("snowmint/drizzle");
  assert.deepEqual(Object.keys(required), ["snowflake"]);
  // A copy of the main entry would have a class of its own.
  const isOfMainEntry = (error) => error.constructor === SnowmintError;
  assert.throws(snowflake, isOfMainEntry);
  assert.throws(required.snowflake, isOfMainEntry);
});

test("the declarations fit Drizzle's in an ES module and in CommonJS", () => {
  const consumers = ["consumer.mts", "consumer.cts"];
  for (const file of consumers) copyFileSync("../frameworks/drizzle-consumer.ts", file);
  checkTypes("schema.ts", "orders.test.ts", ...consumers);
});

test("the manual's test gets its repeatable ID", () => {
  const report = runNode(["--test-reporter=tap", compile("orders.test.ts")], env);
  assert.match(report, /^# pass 1$/m);
});
