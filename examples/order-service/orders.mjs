// The queries. An ID is a `bigint` here, and a string for the client.

import { desc, eq, lt } from "drizzle-orm";
import { decode } from "snowmint";
import { orders } from "./schema.mjs";

/** @typedef {import("drizzle-orm/node-postgres").NodePgDatabase} Database */
/** @typedef {{ id: string, item: string, quantity: number, createdAt: Date }} Order */

/**
 * @param {Database} database
 * @param {{ item: string, quantity: number }} order
 * @returns {Promise<Order>}
 */
export async function insertOrder(database, order) {
  const [row] = await database.insert(orders).values(order).returning();
  return forClient(row);
}

/**
 * @param {Database} database
 * @param {bigint} id
 * @returns {Promise<Order | undefined>}
 */
export async function findOrder(database, id) {
  const rows = await database.select().from(orders).where(eq(orders.id, id));
  return rows.map(forClient)[0];
}

/**
 * A page of orders, newest first. The primary key is the only index that this needs, and orders
 * that arrive meanwhile do not shift later pages.
 *
 * @param {Database} database
 * @param {{ before: bigint | null, limit: number }} page
 * @returns {Promise<{ orders: Order[], next: string | null }>}
 */
export async function listOrders(database, { before, limit }) {
  const rows = await database
    .select()
    .from(orders)
    .where(before === null ? undefined : lt(orders.id, before))
    .orderBy(desc(orders.id))
    .limit(limit + 1);
  const page = rows.slice(0, limit).map(forClient);
  return { orders: page, next: rows.length > limit ? page[limit - 1].id : null };
}

/**
 * The ID holds the time, so the table needs no column for it.
 *
 * @param {typeof orders.$inferSelect} row
 * @returns {Order}
 */
function forClient(row) {
  return { ...row, id: String(row.id), createdAt: new Date(decode(row.id).timestampMs) };
}
