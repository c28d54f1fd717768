import { eq, inArray, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/mysql2";
import { invoice } from "./schema.js";

const db = drizzle(process.env.DATABASE_URL ?? "");
const acme = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const globex = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const issuedOn = "2027-03-01";

async function addInvoices(tenants: string[]) {
  const rows = tenants.map((tenantId) => ({ tenantId, issuedOn }));
  const ids = (await db.insert(invoice).values(rows).$returningId()).map((row) => row.id);
  return db.select().from(invoice).where(inArray(invoice.id, ids)).orderBy(invoice.id);
}

const [one] = await addInvoices([acme]);
console.log("invoice", one.number);

const change = { issuedOn: "2027-03-02" };
await db
  .insert(invoice)
  .values({ id: one.id, tenantId: acme, ...change })
  .onDuplicateKeyUpdate({ set: change });
const [again] = await db.select().from(invoice).where(eq(invoice.id, one.id));
console.log("upsert", again.number);

const many = await addInvoices([acme, acme, globex]);
console.log("invoices", ...many.map((row) => row.number));

const number = sql<string>`next_number('quote', ${7}, ${issuedOn})`;
const [quote] = await db.select({ number }).from(sql`dual`);
console.log("quote", quote.number);

db.$client.end();
