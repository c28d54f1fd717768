-- The schema and its record of migrations. Only the end of a statement is a semicolon at the end of a line.
DO $$ BEGIN IF pg_catalog.to_regclass('serialno.redis') IS NOT NULL THEN RAISE duplicate_object USING
    MESSAGE = 'this database has the extension serialno, which the SQL edition cannot be installed over',
    HINT = 'To move, run `serialno copy` into an empty database that has the SQL edition, then DROP EXTENSION serialno CASCADE, `serialno migrate --edition sql`, copy back and `serialno apply`.'; END IF; END $$;
CREATE SCHEMA IF NOT EXISTS serialno;
CREATE TABLE IF NOT EXISTS serialno.history (
    version    integer PRIMARY KEY,
    name       varchar(255) NOT NULL,
    applied_on varchar(255) NOT NULL,
    checksum   varchar(255) NOT NULL
);
COMMENT ON TABLE serialno.history IS 'The migrations that serialno migrate has applied.'
