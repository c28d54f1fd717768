import { char, date, int, mysqlTable, unique, varchar } from "drizzle-orm/mysql-core";

export const invoice = mysqlTable(
  "invoice",
  {
    id: int().primaryKey().autoincrement(),
    tenantId: char("tenant_id", { length: 36 }).notNull(),
    issuedOn: date("issued_on", { mode: "string" }).notNull(),
    // The default lets an insert leave the number out, and the trigger replaces an empty one.
    number: varchar({ length: 32 }).notNull().default(""),
  },
  (table) => [unique("invoice_number_key").on(table.tenantId, table.number)],
);
