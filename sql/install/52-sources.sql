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
    PRIMARY KEY (series, tbl, col),
    CHECK (pg_catalog.num_nulls(condition, template, template_columns) IN (0, 3)),
    CHECK ((role IS NULL OR trigger IS NULL) AND (trigger IS NULL) = (search_path IS NULL))
) USING heap;
COMMENT ON TABLE serialno.source IS 'The rows behind the view serialno.sources.';
SELECT pg_catalog.pg_extension_config_dump('serialno.source', '');

CREATE VIEW serialno.sources AS
SELECT s.series, c.oid::regclass AS tbl, s.col, s.scope_column, s.date_column, s.condition,
       s.trigger IS NOT NULL AS attached, s.at_commit, coalesce(s.role::oid, c.relowner)::regrole AS role
FROM serialno.source s JOIN pg_catalog.pg_class c ON c.oid = s.tbl::oid;
COMMENT ON VIEW serialno.sources IS
    'The columns that hold each series'' numbers, whether the series fills them, and the role that reads them.';

-- A row makes its role read a table and run a condition, so whoever restores it must be able to
-- act as that role anyway.
CREATE FUNCTION serialno.vet_source() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner oid := (SELECT relowner FROM pg_class WHERE oid = NEW.tbl::oid);
    can_become text := CASE WHEN current_setting('server_version_num')::integer < 160000 THEN 'MEMBER' ELSE 'SET' END;
BEGIN
    IF owner IS NULL THEN
        RAISE WARNING 'series "%" loses its source in column "%", as that table is not here', NEW.series, NEW.col
            USING HINT = 'Call serialno.add_source or serialno.attach once the table is restored.';
        RETURN NULL;
    ELSIF NEW.trigger IS NOT NULL THEN
        IF NOT pg_has_role(owner, 'USAGE') THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('must be owner of %s to attach series "%s"', NEW.tbl, NEW.series),
                HINT = 'Restore as the table''s owner, or with --no-owner.';
        END IF;
    ELSIF NEW.role::oid = 4294967295 THEN
        -- Its role was dropped before the dump. Nobody else has agreed to run its condition.
        RETURN NEW;
    ELSIF NEW.role::oid = 0 OR NOT coalesce(pg_has_role(NEW.role::oid, can_become), pg_has_role(owner, 'USAGE')) THEN
        NEW.role := CASE WHEN NOT pg_has_role(owner, 'USAGE') THEN quote_ident(current_user)::regrole::oid END;
        RAISE WARNING 'series "%" now reads % as role %', NEW.series, NEW.tbl, coalesce(NEW.role::oid, owner)::regrole
            USING HINT = 'The role that read the source is missing, or is not one of yours.';
    END IF;
    RETURN NEW;
END $$;
COMMENT ON FUNCTION serialno.vet_source IS 'Trigger: gives a restored source no more rights than the role that restores it.';

CREATE FUNCTION serialno.source_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_source_written';
COMMENT ON FUNCTION serialno.source_written IS 'Trigger: has every connection read the sources anew.';

CREATE TRIGGER serialno_refuse BEFORE INSERT ON serialno.source
FOR EACH STATEMENT EXECUTE FUNCTION serialno.refuse_outside_restore('serialno.add_source or serialno.attach');
CREATE TRIGGER serialno_vet BEFORE INSERT ON serialno.source
FOR EACH ROW EXECUTE FUNCTION serialno.vet_source();
CREATE TRIGGER serialno_written AFTER INSERT OR UPDATE OR DELETE ON serialno.source
FOR EACH ROW EXECUTE FUNCTION serialno.source_written();
ALTER TABLE serialno.source ENABLE ALWAYS TRIGGER serialno_vet, ENABLE ALWAYS TRIGGER serialno_written;

CREATE FUNCTION serialno.add_source(
    series       text,
    tbl          regclass,
    col          text,
    scope_column text DEFAULT NULL,
    date_column  text DEFAULT NULL,
    condition    text DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_add_source';
COMMENT ON FUNCTION serialno.add_source IS
    'Keeps a series ahead of the numbers in a column, which is read with no more rights than the current role has.';

CREATE FUNCTION serialno.drop_source(series text, tbl regclass, col text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_drop_source';
COMMENT ON FUNCTION serialno.drop_source IS 'Undoes serialno.add_source. Counters stay where they are.';

CREATE FUNCTION serialno.sync(series text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_sync';
COMMENT ON FUNCTION serialno.sync IS
    'Moves a series'' counters past the numbers in its sources, such as after an import. Returns how many moved.';

CREATE FUNCTION serialno.audit(series text)
RETURNS TABLE (key text, scope text, period text, problem text, first bigint, last bigint, count bigint)
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_audit';
COMMENT ON FUNCTION serialno.audit IS
    'Each gap, repeat, and range of numbers ahead of its counter, in the sources of a series.';
