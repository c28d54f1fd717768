import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import db from "./data-source.js";
import { Invoice } from "./entities.js";

before(async () => {
  await db.initialize();
  await db.dropDatabase();
  execFileSync("serialno", ["migrate"]);
  await db.synchronize();
  execFileSync("serialno", ["apply", "../serialno.toml"]);
});

after(() => db.destroy());

test("open transactions of two tenants do not wait for each other", async () => {
  const runners = [db.createQueryRunner(), db.createQueryRunner()];
  for (const runner of runners) {
    await runner.startTransaction();
    const row = { tenantId: randomUUID(), issuedOn: "2027-03-01" };
    assert.equal((await runner.manager.getRepository(Invoice).save(row)).number, "INV-2027-000001");
  }
  for (const runner of runners) {
    await runner.rollbackTransaction();
    await runner.release();
  }
});
