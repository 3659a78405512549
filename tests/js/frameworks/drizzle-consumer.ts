// Only the type checker reads this file.

import { pgTable } from "drizzle-orm/pg-core";
import type { Blocks, Snowflake } from "snowmint";
import { snowflake } from "snowmint/drizzle";

declare const ids: Snowflake;
declare const numbers: Blocks;

const lines = pgTable("lines", {
  id: snowflake("id", ids).primaryKey(),
  number: snowflake("number", numbers),
  orderId: snowflake("order_id").notNull(),
});
type NewLine = typeof lines.$inferInsert;

export const id: bigint = lines.$inferSelect.id;
export const withoutId: NewLine = { orderId: 7n };
// @ts-expect-error: nothing fills a foreign key.
export const withoutOrder: NewLine = {};
// @ts-expect-error: a number loses digits.
export const rounded: NewLine = { orderId: 7 };
