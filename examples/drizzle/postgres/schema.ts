import { sql } from "drizzle-orm";
import { date, integer, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";

export const invoice = pgTable(
  "invoice",
  {
    id: integer().primaryKey().generatedByDefaultAsIdentity(),
    tenantId: uuid("tenant_id").notNull(),
    issuedOn: date("issued_on").notNull(),
    // The default lets an insert leave the number out, and the trigger replaces an empty one.
    number: text().notNull().default(""),
  },
  (table) => [uniqueIndex("invoice_number_key").on(table.tenantId, table.number)],
);

export const orders = pgTable("orders", {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  item: text().notNull(),
  number: text().notNull().unique().default(sql`next_number('order'::text)`),
});

export const receipt = pgTable(
  "receipt",
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    shopId: integer("shop_id").notNull(),
    number: text(),
  },
  (table) => [uniqueIndex("receipt_number_key").on(table.shopId, table.number)],
);
