// The entry `snowmint/drizzle`. It is not bundled with `snowmint`, so the two share one engine.

import type { HasDefault, HasRuntimeDefault } from "drizzle-orm";
import { customType } from "drizzle-orm/pg-core";
import { SnowmintError, scatter } from "snowmint";

const bigintColumn = customType<{ data: bigint; driverData: string | number | bigint }>({
  dataType: () => "bigint",
  // `scatter` takes exactly the IDs that fit the column, and is its own inverse.
  toDriver: (id) => String(typeof id === "bigint" ? id : scatter(scatter(id))),
  fromDriver(id) {
    if (typeof id === "number" && !Number.isSafeInteger(id)) {
      throw new SnowmintError(
        "invalid_id",
        "an ID came from the database as a number, which has lost digits, as it does in the " +
          "nested rows of `db.query`; use a join, or leave the column out of those rows",
      );
    }
    return BigInt(id);
  },
});

const column = (name: string) => bigintColumn(name);
type Column = ReturnType<typeof column>;

/** A PostgreSQL `bigint` column that `ids` fills at each insert that does not give it. */
export function snowflake(
  name: string,
  ids: { next(): bigint },
): HasRuntimeDefault<HasDefault<Column>>;
/** A PostgreSQL `bigint` column for IDs that are minted elsewhere, such as a foreign key. */
export function snowflake(name: string): Column;
export function snowflake(name: string, ...generator: { next(): bigint }[]): Column {
  const [ids] = generator;
  if (typeof name !== "string" || (generator.length > 0 && typeof ids?.next !== "function")) {
    throw new SnowmintError(
      "invalid_argument",
      '`snowflake` takes the name of a column and an open generator, as in `snowflake("id", ' +
        "Snowflake.openSync(leaser, { lazy: true }))`",
    );
  }
  return ids ? column(name).$defaultFn(() => ids.next()) : column(name);
}
