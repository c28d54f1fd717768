-- In binary too, a table or role travels by name.
CREATE OR REPLACE FUNCTION serialno.table_name_recv(internal) RETURNS serialno.table_name
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_table_name_recv';
CREATE OR REPLACE FUNCTION serialno.table_name_send(serialno.table_name) RETURNS bytea
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_table_name_send';
ALTER TYPE serialno.table_name SET (RECEIVE = serialno.table_name_recv, SEND = serialno.table_name_send);
COMMENT ON FUNCTION serialno.table_name_recv IS 'The receive function of serialno.table_name.';
COMMENT ON FUNCTION serialno.table_name_send IS 'The send function of serialno.table_name.';

CREATE OR REPLACE FUNCTION serialno.role_name_recv(internal) RETURNS serialno.role_name
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_role_name_recv';
CREATE OR REPLACE FUNCTION serialno.role_name_send(serialno.role_name) RETURNS bytea
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'serialno_role_name_send';
ALTER TYPE serialno.role_name SET (RECEIVE = serialno.role_name_recv, SEND = serialno.role_name_send);
COMMENT ON FUNCTION serialno.role_name_recv IS 'The receive function of serialno.role_name.';
COMMENT ON FUNCTION serialno.role_name_send IS 'The send function of serialno.role_name.';

CREATE OR REPLACE VIEW serialno.sources AS
SELECT s.series, c.oid::regclass AS tbl, s.col, s.scope_column, s.date_column, s.condition,
       s.trigger IS NOT NULL AS attached, s.at_commit, coalesce(s.role::oid, c.relowner)::regrole AS role,
       s.own_numbers, s.chronological, s.scope, s.copies
FROM serialno.source s JOIN pg_catalog.pg_class c ON c.oid = s.tbl::oid;
COMMENT ON VIEW serialno.sources IS
    'The columns that hold each series'' numbers, whether the series fills them, and the role that reads them.';

-- A row makes its role read a table and run a condition, so whoever restores it must be able to
-- act as that role anyway.
CREATE OR REPLACE FUNCTION serialno.vet_source() RETURNS trigger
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
        -- A whole dump makes its triggers after its rows. With data alone, rows may yet meet them.
        IF NOT current_setting('check_function_bodies')::boolean
           AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = NEW.tbl::oid AND tgname = NEW.trigger || '_fill') THEN
            PERFORM set_config('serialno.loading_data', 'on', false);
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

CREATE OR REPLACE FUNCTION serialno.source_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_source_written';
COMMENT ON FUNCTION serialno.source_written IS 'Trigger: has every connection read the sources anew.';

CREATE OR REPLACE FUNCTION serialno.add_source(
    series       text,
    tbl          regclass,
    col          text,
    scope_column text     DEFAULT NULL,
    date_column  text     DEFAULT NULL,
    condition    text     DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_add_source';
COMMENT ON FUNCTION serialno.add_source(text, regclass, text, text, text, text) IS
    'Keeps a series ahead of the numbers in a column, which is read with no more rights than the current role has.';

-- It has two overloads, as serialno.define has.
CREATE OR REPLACE FUNCTION serialno.add_source(
    series       text,
    tbl          regclass,
    col          varchar,
    scope_column text     DEFAULT NULL,
    date_column  text     DEFAULT NULL,
    condition    text     DEFAULT NULL,
    scope        text     DEFAULT NULL,
    copies       boolean  DEFAULT false
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_add_source';
COMMENT ON FUNCTION serialno.add_source(text, regclass, varchar, text, text, text, text, boolean) IS
    'The same, with scope and copies.';

CREATE OR REPLACE FUNCTION serialno.drop_source(series text, tbl regclass, col text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_drop_source';
COMMENT ON FUNCTION serialno.drop_source IS 'Undoes serialno.add_source. Counters stay where they are.';

CREATE OR REPLACE FUNCTION serialno.sync(series text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_sync';
COMMENT ON FUNCTION serialno.sync(text) IS
    'Moves a series'' counters past the numbers in its sources. Returns how many it moved or created.';

CREATE OR REPLACE FUNCTION serialno.sync(series text, scope anycompatible) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_sync';
COMMENT ON FUNCTION serialno.sync(text, anycompatible) IS 'The same, for the counters of one scope.';

CREATE OR REPLACE FUNCTION serialno.rewind(key text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_rewind';
COMMENT ON FUNCTION serialno.rewind IS
    'Sets a gapless counter back to the highest number that its sources hold or that is void, and returns that.';

CREATE OR REPLACE FUNCTION serialno.void(key text, first bigint, last bigint, reason text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_void';
COMMENT ON FUNCTION serialno.void IS 'Records why issued numbers are in no row.';

CREATE OR REPLACE FUNCTION serialno.forget_scope(series text, scope anycompatible) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_forget_scope';
COMMENT ON FUNCTION serialno.forget_scope IS
    'Deletes the counters, settings and records of a scope that no row has a number of. Returns how many counters.';

CREATE OR REPLACE FUNCTION serialno.audit(series text)
RETURNS TABLE (key text, scope text, period text, problem text, first bigint, last bigint, count bigint, reason text)
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_audit';
COMMENT ON FUNCTION serialno.audit IS
    'What is wrong with the numbers in the sources of a series, and which are void.';
