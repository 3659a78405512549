import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { Snowflake } from "snowmint";
import { snowflake } from "snowmint/drizzle";

export const { DATABASE_URL = "" } = process.env;
if (!DATABASE_URL) {
  console.error("set DATABASE_URL to postgres://USER@HOST/DATABASE");
  process.exit(2);
}

// Lazy, so that drizzle-kit can load this file without taking a lease.
export const ids = Snowflake.openSync(DATABASE_URL, { lazy: true });

export const orders = pgTable("orders", {
  id: snowflake("id", ids).primaryKey(),
  item: text("item").notNull(),
  quantity: integer("quantity").notNull(),
});
