CREATE TABLE invoice (
    id        bigint AUTO_INCREMENT PRIMARY KEY,
    tenant_id char(36) NOT NULL,
    issued_on date NOT NULL,
    number    varchar(32) NOT NULL DEFAULT '',
    UNIQUE (tenant_id, number)
);
