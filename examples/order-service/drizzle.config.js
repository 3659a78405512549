export default {
  dialect: "postgresql",
  schema: "schema.mjs",
  dbCredentials: { url: process.env.DATABASE_URL },
  // The pool of worker numbers is in the same database, and drizzle-kit must leave it alone.
  tablesFilter: ["!snowmint_records"],
  schemaFilter: ["public"],
};
