// Prisma Migrate is not run: its engine is no npm package, but a download from Prisma's own server.

import assert from "node:assert/strict";
import { appendFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { runNode } from "../support/children.mjs";
import { assertIncreasing } from "../support/common.mjs";
import {
  checkTypes,
  compile,
  enterSamples,
  newDatabase,
  runFramework,
} from "../support/frameworks.mjs";

const REST_OF_SCHEMA = `
datasource db {
  provider = "postgresql"
}
generator client {
  provider = "prisma-client"
  output   = "generated"
}`;

const TABLES = `
CREATE TABLE "Order" (id bigint PRIMARY KEY);
CREATE TABLE "Line" (id bigint PRIMARY KEY, "orderId" bigint NOT NULL REFERENCES "Order")`;

const MISTAKES = `
import type { Prisma } from "./generated/client.js";
// @ts-expect-error
export const order: Prisma.OrderCreateInput = {};
// @ts-expect-error
export const nested: Prisma.OrderCreateInput = { id: 7n, lines: { create: [{}] } };`;

// Otherwise the command would fetch that engine, which `generate` does not use, and report its use.
const OFFLINE = { PRISMA_SCHEMA_ENGINE_BINARY: "/bin/false", CHECKPOINT_DISABLE: "1" };

enterSamples();
const { database, env } = await newDatabase();
appendFileSync("orders.prisma", REST_OF_SCHEMA);
runFramework("prisma", ["generate", "--schema=orders.prisma"], OFFLINE);

test("the manual's program stores an order with its lines, and prints every digit", async () => {
  await database.query(TABLES);
  const order = JSON.parse(runNode([compile("place-order.ts")], env));
  const { rows } = await database.query('SELECT * FROM "Line" ORDER BY id');
  assert.deepEqual(order, { id: rows[0].orderId, lines: rows });
  assertIncreasing([2n ** 53n, order.id, rows[0].id, rows[1].id].map(BigInt));
});

test("the type checker accepts it, and finds a row without an ID", () => {
  writeFileSync("mistakes.ts", MISTAKES);
  checkTypes("place-order.ts", "mistakes.ts");
});
