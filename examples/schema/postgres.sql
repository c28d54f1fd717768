CREATE TABLE invoice (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id uuid NOT NULL,
    issued_on date NOT NULL,
    number    text NOT NULL,
    UNIQUE (tenant_id, number)
);

CREATE TABLE orders (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    item   text NOT NULL,
    number text NOT NULL UNIQUE DEFAULT next_number('order')
);

CREATE TABLE receipt (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shop_id integer NOT NULL,
    number  text,
    UNIQUE (shop_id, number)
);
