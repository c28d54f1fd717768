import db from "./data-source.js";
import { Invoice, Order, Receipt } from "./entities.js";

await db.initialize();
const acme = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const globex = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const issuedOn = "2027-03-01";
const invoices = db.getRepository(Invoice);

const reference = "cart-1";
const { id, number } = await invoices.save({ tenantId: acme, issuedOn, reference });
console.log("invoice", number);

await invoices.upsert({ tenantId: acme, issuedOn: "2027-03-02", reference }, ["reference"]);
console.log("upsert", (await invoices.findOneByOrFail({ id })).number);

const many = await invoices.save([acme, acme, globex].map((tenantId) => ({ tenantId, issuedOn })));
console.log("invoices", ...many.map((row) => row.number));

const [quote] = await db.sql`SELECT next_number('quote', ${"7"}, ${issuedOn}) AS number`;
console.log("quote", quote.number);

if (db.hasMetadata(Order)) {
  const orders = db.getRepository(Order);
  console.log("order", (await orders.save({ item: "tea" })).number);
  const more = await orders.save([{ item: "milk" }, { item: "sugar" }]);
  console.log("orders", ...more.map((row) => row.number));

  const receipts = db.getRepository(Receipt);
  const { id } = await receipts.save({ shopId: 7 });
  console.log("receipt", (await receipts.findOneByOrFail({ id })).number);
}

await db.destroy();
