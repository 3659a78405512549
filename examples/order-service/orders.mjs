// The orders table. An ID is a string from here to the client: `pg` reads a BIGINT as text.

import { decode } from "snowmint";

/** @typedef {{ id: string, item: string, quantity: number }} Row */
/** @typedef {Row & { createdAt: Date }} Order */

/** @param {import("pg").Pool} database */
export async function createTable(database) {
  // Two instances that start together would otherwise race to create it.
  await database.query(`
    SELECT pg_advisory_xact_lock(hashtext('orders'));
    CREATE TABLE IF NOT EXISTS orders (
      id bigint PRIMARY KEY,
      item text NOT NULL,
      quantity integer NOT NULL
    )`);
}

/**
 * @param {import("pg").Pool} database
 * @param {Row} row
 * @returns {Promise<Order>}
 */
export async function insertOrder(database, row) {
  const sql = "INSERT INTO orders (id, item, quantity) VALUES ($1, $2, $3)";
  await database.query(sql, [row.id, row.item, row.quantity]);
  return withTime(row);
}

/**
 * @param {import("pg").Pool} database
 * @param {string} id
 * @returns {Promise<Order | undefined>}
 */
export async function findOrder(database, id) {
  const { rows } = await database.query("SELECT * FROM orders WHERE id = $1", [id]);
  return rows.map(withTime)[0];
}

/**
 * A page of orders, newest first. The primary key is the only index that this needs, and orders
 * that arrive meanwhile do not shift later pages.
 *
 * @param {import("pg").Pool} database
 * @param {{ before: string | null, limit: number }} page
 * @returns {Promise<{ orders: Order[], next: string | null }>}
 */
export async function listOrders(database, { before, limit }) {
  const sql = "SELECT * FROM orders WHERE $1::bigint IS NULL OR id < $1 ORDER BY id DESC LIMIT $2";
  const { rows } = await database.query(sql, [before, limit + 1]);
  const orders = rows.slice(0, limit).map(withTime);
  return { orders, next: rows.length > limit ? orders[limit - 1].id : null };
}

/**
 * The ID holds the time, so the table needs no column for it.
 *
 * @param {Row} row
 * @returns {Order}
 */
function withTime(row) {
  return { ...row, createdAt: new Date(decode(row.id).timestampMs) };
}
