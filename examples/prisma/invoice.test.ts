import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { prisma } from "./client.js";

after(() => prisma.$disconnect());

async function invoice(tenantId: string, time: string): Promise<string> {
  return (await prisma.invoice.create({ data: { tenantId, issuedOn: new Date(time) } })).number;
}

test("the year turns in the series' time zone", async () => {
  const tenantId = randomUUID();
  assert.equal(await invoice(tenantId, "2027-12-31T23:30+09:00"), "INV-2027-000001");
  assert.equal(await invoice(tenantId, "2028-01-01T00:30+09:00"), "INV-2028-000001");
});

test("a function that returns nothing is executed, not queried", async () => {
  const tenant = randomUUID();
  const query = prisma.$queryRaw`SELECT serialno.configure('offer', ${tenant}, prefix => 'A-')`;
  await assert.rejects(query, /void/);

  await prisma.$executeRaw`SELECT serialno.configure('offer', ${tenant}, prefix => ${"ACME-"})`;
  const shown = await prisma.$queryRaw`SELECT serialno.preview('offer', ${tenant}) AS next`;
  assert.deepEqual(shown, [{ next: "ACME-0001" }]);
});
