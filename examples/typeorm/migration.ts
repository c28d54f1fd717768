import type { MigrationInterface, QueryRunner } from "typeorm";

const POSTGRES = `
  CREATE TABLE invoice (
    id serial PRIMARY KEY,
    tenant_id varchar(36) NOT NULL,
    issued_on date NOT NULL,
    reference varchar(36),
    number varchar(32) NOT NULL DEFAULT '',
    CONSTRAINT invoice_reference_key UNIQUE (reference),
    CONSTRAINT invoice_number_key UNIQUE (tenant_id, number));
  CREATE TABLE orders (
    id serial PRIMARY KEY,
    item text NOT NULL,
    number text NOT NULL DEFAULT next_number('order') CONSTRAINT orders_number_key UNIQUE);
  CREATE TABLE receipt (
    id serial PRIMARY KEY,
    shop_id integer NOT NULL,
    number text,
    CONSTRAINT receipt_number_key UNIQUE (shop_id, number))`;

const MYSQL = `
  CREATE TABLE invoice (
    id int AUTO_INCREMENT PRIMARY KEY,
    tenant_id varchar(36) NOT NULL,
    issued_on date NOT NULL,
    reference varchar(36),
    number varchar(32) NOT NULL DEFAULT '',
    UNIQUE INDEX invoice_reference_key (reference),
    UNIQUE INDEX invoice_number_key (tenant_id, number))`;

export class Tables1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(runner.dataSource.options.type === "postgres" ? POSTGRES : MYSQL);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query("DROP TABLE IF EXISTS invoice, orders, receipt");
  }
}
