import { eq, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { invoice, orders, receipt } from "./schema.js";

const db = drizzle(process.env.DATABASE_URL ?? "");
const acme = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const globex = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const issuedOn = "2027-03-01";

const [one] = await db.insert(invoice).values({ tenantId: acme, issuedOn }).returning();
console.log("invoice", one.number);

const change = { issuedOn: "2027-03-02" };
const [again] = await db
  .insert(invoice)
  .values({ id: one.id, tenantId: acme, ...change })
  .onConflictDoUpdate({ target: invoice.id, set: change })
  .returning();
console.log("upsert", again.number);

const rows = [acme, acme, globex].map((tenantId) => ({ tenantId, issuedOn }));
const many = await db.insert(invoice).values(rows).returning();
console.log("invoices", ...many.map((row) => row.number));

const quote = await db.execute(sql`SELECT next_number('quote', ${7}, ${issuedOn}) AS number`);
console.log("quote", quote.rows[0].number);

const [order] = await db.insert(orders).values({ item: "tea" }).returning();
console.log("order", order.number);

const items = [{ item: "milk" }, { item: "sugar" }];
const more = await db.insert(orders).values(items).returning();
console.log("orders", ...more.map((row) => row.number));

const [{ id }] = await db.insert(receipt).values({ shopId: 7 }).returning({ id: receipt.id });
const [committed] = await db.select().from(receipt).where(eq(receipt.id, id));
console.log("receipt", committed.number);

await db.$client.end();
