import { test } from "node:test";
import * as snowmint from "snowmint";
import { tableCases } from "../support/common.mjs";
import { runCase } from "../support/table.mjs";

for (const row of tableCases()) {
  test(row.name, () => runCase(snowmint, row));
}
