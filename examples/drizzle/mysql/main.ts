import { inArray, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/mysql2";
import { invoice } from "./schema.js";

const db = drizzle(process.env.DATABASE_URL ?? "");
const acme = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const globex = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const issuedOn = "2027-03-01";

async function addInvoices(tenants: string[]): Promise<string[]> {
  const rows = tenants.map((tenantId) => ({ tenantId, issuedOn }));
  const ids = (await db.insert(invoice).values(rows).$returningId()).map((row) => row.id);
  const added = await db.select().from(invoice).where(inArray(invoice.id, ids)).orderBy(invoice.id);
  return added.map((row) => row.number);
}

console.log("invoice", ...(await addInvoices([acme])));
console.log("invoices", ...(await addInvoices([acme, acme, globex])));

const number = sql<string>`next_number('quote', ${7}, ${issuedOn})`;
const [quote] = await db.select({ number }).from(sql`dual`);
console.log("quote", quote.number);

db.$client.end();
