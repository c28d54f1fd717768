-- A table or role is stored by OID, which outlives a rename, and dumped by name, which outlives a
-- restore. regclass and regrole do that too, but one missing name would fail the restore of every row.
CREATE TYPE serialno.table_name;
CREATE FUNCTION serialno.table_name_in(cstring) RETURNS serialno.table_name
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_table_name_in';
CREATE FUNCTION serialno.table_name_out(serialno.table_name) RETURNS cstring
LANGUAGE internal STABLE STRICT AS 'regclassout';
CREATE TYPE serialno.table_name (INPUT = serialno.table_name_in, OUTPUT = serialno.table_name_out, LIKE = oid);
CREATE CAST (serialno.table_name AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (oid AS serialno.table_name) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE serialno.table_name IS 'Like regclass, but a table that is not there is read as 0.';
COMMENT ON FUNCTION serialno.table_name_in IS 'The input function of serialno.table_name.';
COMMENT ON FUNCTION serialno.table_name_out IS 'The output function of serialno.table_name.';

CREATE TYPE serialno.role_name;
CREATE FUNCTION serialno.role_name_in(cstring) RETURNS serialno.role_name
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_role_name_in';
CREATE FUNCTION serialno.role_name_out(serialno.role_name) RETURNS cstring
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_role_name_out';
CREATE TYPE serialno.role_name (INPUT = serialno.role_name_in, OUTPUT = serialno.role_name_out, LIKE = oid);
CREATE CAST (serialno.role_name AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (oid AS serialno.role_name) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE serialno.role_name IS 'Like regrole, but a role that is not there is read as 0.';
COMMENT ON FUNCTION serialno.role_name_in IS 'The input function of serialno.role_name.';
COMMENT ON FUNCTION serialno.role_name_out IS 'The output function of serialno.role_name.';

CREATE TABLE serialno.source (
    series           text COLLATE pg_catalog."C",
    tbl              serialno.table_name,
    col              text COLLATE pg_catalog."C",
    scope_column     text COLLATE pg_catalog."C",
    date_column      text COLLATE pg_catalog."C",
    -- The condition as it was written, and as a template for format() with the columns that it tests.
    condition        text,
    template         text,
    template_columns text[] COLLATE pg_catalog."C",
    -- The role that reads it, or null for the table's owner.
    role             serialno.role_name,
    -- For an attachment, the stem of its triggers' names.
    trigger          text COLLATE pg_catalog."C",
    at_commit        boolean NOT NULL,
    search_path      text,
    own_numbers      text NOT NULL DEFAULT 'advance' CHECK (own_numbers IN ('advance', 'refuse')),
    chronological    boolean NOT NULL DEFAULT false,
    scope            text COLLATE pg_catalog."C",
    copies           boolean NOT NULL DEFAULT false,
    PRIMARY KEY (series, tbl, col),
    CHECK (pg_catalog.num_nulls(condition, template, template_columns) IN (0, 3)),
    CHECK ((role IS NULL OR trigger IS NULL) AND (trigger IS NULL) = (search_path IS NULL))
) USING heap;
CREATE INDEX source_by_table ON serialno.source (tbl);
COMMENT ON TABLE serialno.source IS 'The rows behind the view serialno.sources.';
SELECT pg_catalog.pg_extension_config_dump('serialno.source', '');
