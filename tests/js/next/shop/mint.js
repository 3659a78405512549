import { decode, engine, Snowflake, uuid7 } from "snowmint";
import { uuid4 } from "snowmint/uuid";

/** What this part of the application gets from `leaser`, as JSON that survives a header. */
export async function mint(leaser) {
  const report = { engine: engine(), uuid7: uuid7(), uuid4: uuid4() };
  try {
    const ids = await Snowflake.open(leaser, { workers: "7", token: process.env.SNOWMINT_TOKEN });
    report.worker = decode(await ids.nextAsync()).worker;
    await ids.close();
  } catch ({ code, message }) {
    Object.assign(report, { code, message });
  }
  return encodeURIComponent(JSON.stringify(report));
}
