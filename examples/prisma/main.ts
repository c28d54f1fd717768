import { prisma } from "./client.js";

const acme = "6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11";
const globex = "b2d94c70-31fe-4e6a-8c15-7e9f0d3a6b22";
const issuedOn = new Date("2027-03-01T12:00Z");

const { id, number } = await prisma.invoice.create({ data: { tenantId: acme, issuedOn } });
console.log("invoice", number);

const again = await prisma.invoice.upsert({
  where: { id },
  create: { id, tenantId: acme, issuedOn },
  update: { issuedOn: new Date("2027-03-02T12:00Z") },
});
console.log("upsert", again.number);

const data = [acme, acme, globex].map((tenantId) => ({ tenantId, issuedOn }));
const many = await prisma.invoice.createManyAndReturn({ data });
console.log("invoices", ...many.map((row) => row.number));

const [quote] = await prisma.$queryRaw<[{ number: string }]>`
  SELECT next_number('quote', ${"7"}, ${issuedOn}::timestamptz) AS number`;
console.log("quote", quote.number);

console.log("order", (await prisma.order.create({ data: { item: "tea" } })).number);
const more = await prisma.order.createManyAndReturn({
  data: [{ item: "milk" }, { item: "sugar" }],
});
console.log("orders", ...more.map((row) => row.number));

const receipt = await prisma.receipt.create({ data: { shopId: 7 } });
const committed = await prisma.receipt.findUniqueOrThrow({ where: { id: receipt.id } });
console.log("receipt", committed.number);

await prisma.$disconnect();
