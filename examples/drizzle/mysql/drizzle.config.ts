import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "mysql",
  schema: "mysql/schema.ts",
  dbCredentials: { url: process.env.DATABASE_URL ?? "" },
  // serialno's tables sit beside the application's, and `push` would drop them.
  tablesFilter: ["!sequence", "!serialno_*"],
});
