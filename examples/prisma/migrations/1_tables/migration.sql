CREATE TABLE invoice (
    id        serial PRIMARY KEY,
    tenant_id uuid NOT NULL,
    issued_on timestamptz(3) NOT NULL,
    number    text NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX invoice_tenant_id_number_key ON invoice (tenant_id, number);

CREATE TABLE orders (
    id     serial PRIMARY KEY,
    item   text NOT NULL,
    number text NOT NULL DEFAULT next_number('order')
);
CREATE UNIQUE INDEX orders_number_key ON orders (number);

CREATE TABLE receipt (
    id      serial PRIMARY KEY,
    shop_id integer NOT NULL,
    number  text
);
CREATE UNIQUE INDEX receipt_shop_id_number_key ON receipt (shop_id, number);
