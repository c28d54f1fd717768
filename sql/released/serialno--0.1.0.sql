\echo Use "CREATE EXTENSION serialno" to load this file. \quit

-- This script runs as a superuser for any database owner, who may have planted operators or
-- functions in the target schema.
SET LOCAL search_path = pg_catalog, pg_temp;

CREATE SCHEMA serialno;
COMMENT ON SCHEMA serialno IS 'The tables and administration of serialno.';

-- The library reads these tables by position and by primary key, without SQL.

-- The free space keeps a busy counter's new versions on its page, where they need no index entry.
CREATE TABLE serialno.sequence (
    key        varchar(191) COLLATE pg_catalog."C" PRIMARY KEY,
    current_no bigint NOT NULL,
    step       bigint NOT NULL DEFAULT 1
) USING heap WITH (fillfactor = 50);
COMMENT ON TABLE serialno.sequence IS
    'One row for each counter. Outside gapless mode, current_no is a ceiling: the highest number that may have been issued.';

CREATE TABLE serialno.series (
    name         text COLLATE pg_catalog."C" PRIMARY KEY,
    mode         text NOT NULL,
    start        bigint NOT NULL,
    step         bigint NOT NULL,
    max          bigint,
    cycle        boolean NOT NULL,
    format       text,
    reset        text NOT NULL,
    time_zone    text NOT NULL,
    year_starts  integer NOT NULL,
    prefetch     integer NOT NULL,
    past_formats text[] NOT NULL
) USING heap;
COMMENT ON TABLE serialno.series IS
    'One row for each defined series, which governs the key equal to its name and every key that starts with "name:". Change it with serialno.define.';

CREATE TABLE serialno.redis_offset (
    key    text COLLATE pg_catalog."C" PRIMARY KEY,
    amount bigint NOT NULL
) USING heap;
COMMENT ON TABLE serialno.redis_offset IS
    'What Redis holds above a counter''s number. It grows when the counter wraps or goes back, so that the value in Redis only rises.';

SELECT pg_catalog.pg_extension_config_dump('serialno.sequence', '');
SELECT pg_catalog.pg_extension_config_dump('serialno.series', '');
SELECT pg_catalog.pg_extension_config_dump('serialno.redis_offset', '');

CREATE FUNCTION serialno.trim_key() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.key := rtrim(NEW.key, ' ');
    RETURN NEW;
END $$;
COMMENT ON FUNCTION serialno.trim_key IS 'Trigger: drops the trailing spaces of a key written with plain SQL, as calls do.';

CREATE TRIGGER serialno_trim_key BEFORE INSERT OR UPDATE OF key ON serialno.sequence
FOR EACH ROW WHEN (NEW.key OPERATOR(pg_catalog.~~) '% ') EXECUTE FUNCTION serialno.trim_key();

CREATE FUNCTION serialno.counter_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_counter_written';
COMMENT ON FUNCTION serialno.counter_written IS 'Trigger: discards the numbers that memory holds for a row changed with plain SQL.';

CREATE FUNCTION serialno.counters_truncated() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_counters_truncated';
COMMENT ON FUNCTION serialno.counters_truncated IS 'Trigger: discards all numbers that memory holds for this database.';

CREATE TRIGGER serialno_written AFTER UPDATE OR DELETE ON serialno.sequence
FOR EACH ROW EXECUTE FUNCTION serialno.counter_written();
CREATE TRIGGER serialno_truncated AFTER TRUNCATE ON serialno.sequence
FOR EACH STATEMENT EXECUTE FUNCTION serialno.counters_truncated();
ALTER TABLE serialno.sequence ENABLE ALWAYS TRIGGER serialno_written, ENABLE ALWAYS TRIGGER serialno_truncated;

-- Admins hold INSERT on the tables of definitions so that they can restore a dump, and every dump
-- starts by turning check_function_bodies off. This steers them to the functions; it guards no
-- secret, since each row is checked like a call's arguments in any case.
CREATE FUNCTION serialno.refuse_outside_restore() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('check_function_bodies')::boolean
       AND NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only a restore inserts into serialno.%I', TG_TABLE_NAME),
            HINT = format('Call %s instead.', TG_ARGV[0]);
    END IF;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION serialno.refuse_outside_restore IS 'Trigger: keeps plain INSERTs out of a table of definitions.';

CREATE TRIGGER serialno_refuse BEFORE INSERT ON serialno.series
FOR EACH STATEMENT EXECUTE FUNCTION serialno.refuse_outside_restore('serialno.define');

CREATE FUNCTION serialno.series_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_series_written';
COMMENT ON FUNCTION serialno.series_written IS 'Trigger: checks a definition and has every connection read it anew.';

CREATE TRIGGER serialno_written AFTER INSERT OR UPDATE OR DELETE ON serialno.series
FOR EACH ROW EXECUTE FUNCTION serialno.series_written();
ALTER TABLE serialno.series ENABLE ALWAYS TRIGGER serialno_written;
CREATE FUNCTION @extschema@.next_sequence(key text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_next_sequence';
COMMENT ON FUNCTION @extschema@.next_sequence(text) IS
    'The next number of a counter. A key that no series governs starts at 1, wraps past 999999 and is gapless.';

CREATE FUNCTION @extschema@.next_sequences(key text, n bigint) RETURNS SETOF bigint
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'serialno_next_sequences';
COMMENT ON FUNCTION @extschema@.next_sequences(text, bigint) IS
    'The next n numbers of a counter, up to 10 million, for the price of one.';

CREATE FUNCTION serialno.peek(key text) RETURNS bigint
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'serialno_peek';
COMMENT ON FUNCTION serialno.peek IS
    'A number above which a counter has issued nothing in its current lap, or null if there is no such counter. It takes nothing and waits for nobody.';

CREATE FUNCTION serialno.warm(key text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_warm';
COMMENT ON FUNCTION serialno.warm IS 'Reserves numbers ahead for a counter in concurrent or redis mode, and takes none.';

CREATE FUNCTION serialno.list_counters()
RETURNS TABLE (key text, series text, scope text, period text, mode text, last bigint, remaining bigint)
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_list_counters';
COMMENT ON FUNCTION serialno.list_counters IS 'The rows of the view serialno.counters.';

CREATE VIEW serialno.counters AS SELECT * FROM serialno.list_counters();
COMMENT ON VIEW serialno.counters IS
    'Every counter at its newest value, with how many numbers remain before it wraps or is used up.';

CREATE FUNCTION serialno.advance(key text, last bigint) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_advance';
COMMENT ON FUNCTION serialno.advance IS 'Makes a counter''s next number higher than last. It never moves a counter back.';

CREATE FUNCTION serialno.skip(n bigint) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_skip_all';
COMMENT ON FUNCTION serialno.skip(bigint) IS 'Moves every counter as n calls would, such as after a failover that lost commits.';

CREATE FUNCTION serialno.skip(n bigint, series text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_skip';
COMMENT ON FUNCTION serialno.skip(bigint, text) IS 'Moves every counter of a series as n calls would.';

CREATE FUNCTION serialno.restart(key text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_restart';
COMMENT ON FUNCTION serialno.restart IS 'Sets a counter back to its start. Its numbers will be issued again.';

CREATE FUNCTION serialno.forget(key text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_forget';
COMMENT ON FUNCTION serialno.forget IS 'Deletes a counter. Its numbers will be issued again, except those that its sources hold.';
CREATE FUNCTION serialno.define(
    name        text,
    mode        text    DEFAULT NULL,
    start       bigint  DEFAULT NULL,
    step        bigint  DEFAULT NULL,
    max         bigint  DEFAULT NULL,
    cycle       boolean DEFAULT NULL,
    format      text    DEFAULT NULL,
    reset       text    DEFAULT NULL,
    time_zone   text    DEFAULT NULL,
    year_starts bigint  DEFAULT NULL,
    prefetch    bigint  DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_define';
COMMENT ON FUNCTION serialno.define IS
    'Creates or changes a series, leaving alone what is not passed. A change that could issue a number again is refused.';

CREATE FUNCTION serialno.drop_series(name text, cascade boolean DEFAULT false) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_drop_series';
COMMENT ON FUNCTION serialno.drop_series IS
    'Drops a series that has no counters, or with cascade its counters too.';

CREATE FUNCTION serialno.forget_series(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_forget_series';
COMMENT ON FUNCTION serialno.forget_series IS
    'Deletes all counters of a series and keeps its definition. For test suites.';
-- Left out of dumps, since the URL may hold a password.
CREATE TABLE serialno.redis (
    url      text NOT NULL,
    prefix   text,
    fallback boolean NOT NULL
) USING heap;
COMMENT ON TABLE serialno.redis IS
    'The arguments of serialno.use_redis: one row, or none. Only a superuser reads it.';

-- With no policy, this hides the row even from members of pg_read_all_data.
ALTER TABLE serialno.redis ENABLE ROW LEVEL SECURITY;
-- A publication FOR ALL TABLES would otherwise forbid deleting the row.
ALTER TABLE serialno.redis REPLICA IDENTITY FULL;

CREATE FUNCTION serialno.redis_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_redis_written';
COMMENT ON FUNCTION serialno.redis_written IS 'Trigger: has every connection read the Redis settings anew.';

CREATE TRIGGER serialno_written AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON serialno.redis
FOR EACH STATEMENT EXECUTE FUNCTION serialno.redis_written();
ALTER TABLE serialno.redis ENABLE ALWAYS TRIGGER serialno_written;

-- Admins hold EXECUTE and the function itself refuses them: PostgreSQL's own refusal would log the
-- statement, password and all.
CREATE FUNCTION serialno.use_redis(url text, prefix text DEFAULT NULL, fallback boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_use_redis';
COMMENT ON FUNCTION serialno.use_redis IS
    'Sets the Redis that series in redis mode count in, and moves next_serial there. A null url stops it. For superusers.';

CREATE FUNCTION serialno.ping_redis() RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_ping_redis';
COMMENT ON FUNCTION serialno.ping_redis IS
    'True if Redis answers and false if none is set. If it is out of reach, error 58000 says why.';
-- Each type of date has an overload of its own and no default. An untyped '2027-01-01' then stays
-- text, where it would otherwise become a timestamptz in the connection's zone and could change year.
DO $$
DECLARE
    item record;
BEGIN
    FOR item IN
        WITH date_type (type) AS (
            VALUES ('text'), ('date'), ('timestamp'), ('timestamptz')
        ), ym_type AS (
            TABLE date_type UNION ALL VALUES ('integer'), ('bigint'), ('numeric')
        ), document (arguments) AS (
            VALUES ('series text'), ('series text, scope anycompatible')
            UNION ALL
            SELECT 'series text, scope anycompatible, at ' || type FROM date_type
        )
        SELECT 'next_serial' AS name, 'module anycompatible, ym ' || type AS arguments, 'bigint' AS returns,
               'The next number of a module in a month: the counter next_serial:<module>:<yyyymm>.' AS comment
        FROM ym_type
        UNION ALL
        SELECT 'next_serials', 'module anycompatible, ym ' || type || ', n bigint', 'SETOF bigint ROWS 100',
               'The next n numbers of a module in a month, for the price of one.'
        FROM ym_type
        UNION ALL
        SELECT 'next_number', arguments, 'text',
               'The next number of a series, in its format, for a scope ('''' is none) and a document''s date (by default now).'
        FROM document
        UNION ALL
        SELECT 'key', arguments, 'text STABLE', 'The key of the counter that next_number would take from.'
        FROM document
    LOOP
        DECLARE
            signature text := pg_catalog.format('%s.%I(%s)',
                CASE item.name WHEN 'key' THEN 'serialno' ELSE (
                    SELECT extnamespace::pg_catalog.regnamespace::pg_catalog.text
                    FROM pg_catalog.pg_extension WHERE extname = 'serialno') END,
                item.name, item.arguments);
        BEGIN
            EXECUTE pg_catalog.format('CREATE FUNCTION %s RETURNS %s LANGUAGE c AS %L, %L',
                signature, item.returns, 'MODULE_PATHNAME', 'serialno_' || item.name);
            EXECUTE pg_catalog.format('COMMENT ON FUNCTION %s IS %L', signature, item.comment);
        END;
    END LOOP;
END $$;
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
CREATE FUNCTION serialno.attach(
    tbl          regclass,
    col          text,
    series       text,
    scope_column text    DEFAULT NULL,
    date_column  text    DEFAULT NULL,
    condition    text    DEFAULT NULL,
    at_commit    boolean DEFAULT false
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_attach';
COMMENT ON FUNCTION serialno.attach IS
    'Has a series fill a column where it is null or empty, after the highest number that it holds.';

CREATE FUNCTION serialno.detach(tbl regclass, col text, series text DEFAULT NULL) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_detach';
COMMENT ON FUNCTION serialno.detach IS 'Undoes serialno.attach, for one series or for all that fill the column.';

CREATE FUNCTION serialno.fill_number() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_fill_number';
COMMENT ON FUNCTION serialno.fill_number IS 'Trigger: fills an attached column, and keeps its numbers as they are.';

CREATE FUNCTION serialno.note_unnumbered() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_note_unnumbered';
COMMENT ON FUNCTION serialno.note_unnumbered IS 'Trigger: notes a row that is to be numbered at commit.';

CREATE FUNCTION serialno.number_at_commit() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_number_at_commit';
COMMENT ON FUNCTION serialno.number_at_commit IS 'Trigger: numbers the noted rows, taking their counters in key order.';

CREATE FUNCTION serialno.triggers_on(tbl oid) RETURNS TABLE (name text, function text, argument text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT t.tgname::text, p.proname::text,
           convert_from(substring(t.tgargs FOR greatest(length(t.tgargs) - 1, 0)), getdatabaseencoding())
    FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
    WHERE t.tgrelid = tbl AND t.tgparentid = 0 AND p.pronamespace = 'serialno'::regnamespace
      AND p.proname IN ('fill_number', 'note_unnumbered', 'number_at_commit')
$$;
COMMENT ON FUNCTION serialno.triggers_on IS 'The triggers that serialno.attach has put on a table.';
-- Sources name their columns, since a column's number changes in a restore. These triggers follow
-- renames and drops. They are not in C, so that a DROP works even where the library is missing.

CREATE FUNCTION serialno.follow_rename() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    renamed record;
BEGIN
    -- The old name is not reported. It is the one that a source uses and its table no longer has.
    FOR renamed IN
        WITH RECURSIVE changed (tbl, new_name) AS (
            SELECT a.attrelid, a.attname::text
            FROM pg_event_trigger_ddl_commands() c
            JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.objid, c.objsubid)
            WHERE c.classid = 'pg_class'::regclass AND c.objsubid > 0
            UNION
            SELECT i.inhrelid, changed.new_name FROM changed JOIN pg_inherits i ON i.inhparent = changed.tbl
        )
        SELECT DISTINCT changed.tbl, old_name, changed.new_name
        FROM changed JOIN serialno.source s ON s.tbl::oid = changed.tbl,
             unnest(ARRAY[s.col, s.scope_column, s.date_column] || s.template_columns) AS old_name
        WHERE old_name IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = changed.tbl AND attname = old_name)
    LOOP
        UPDATE serialno.source s
        SET (col, scope_column, date_column, template_columns, condition) = (
            SELECT names[1], names[2], names[3], tested,
                   CASE WHEN tested = s.template_columns THEN s.condition ELSE format(s.template, VARIADIC tested) END
            FROM array_replace(ARRAY[s.col, s.scope_column, s.date_column], renamed.old_name, renamed.new_name) AS names,
                 array_replace(s.template_columns, renamed.old_name, renamed.new_name) AS tested)
        WHERE s.tbl::oid = renamed.tbl;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.follow_rename IS 'Event trigger: gives sources the new name of a column.';

CREATE EVENT TRIGGER serialno_follow_rename ON ddl_command_end
WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
EXECUTE FUNCTION serialno.follow_rename();
ALTER EVENT TRIGGER serialno_follow_rename ENABLE ALWAYS;

CREATE FUNCTION serialno.follow_drop() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hit record;
    trigger_name text;
BEGIN
    -- Sources that have lost their numbers come first: they no longer need their other columns.
    FOR hit IN
        SELECT s.series, s.col, s.trigger, d.objid, d.objsubid, d.object_identity,
               d.objsubid = 0 OR d.address_names[3] = s.col AS gone
        FROM pg_event_trigger_dropped_objects() d JOIN serialno.source s ON s.tbl::oid = d.objid
        WHERE d.classid = 'pg_class'::regclass
          AND (d.objsubid = 0 OR d.address_names[3] = ANY (ARRAY[s.col, s.scope_column, s.date_column] || s.template_columns))
        ORDER BY gone DESC
    LOOP
        DELETE FROM serialno.source s WHERE (s.series, s.tbl::oid, s.col) = (hit.series, hit.objid, hit.col);
        CONTINUE WHEN NOT FOUND;
        IF NOT hit.gone THEN
            RAISE dependent_objects_still_exist USING
                MESSAGE = format('cannot drop column %s because series "%s" reads it', hit.object_identity, hit.series),
                HINT = 'Call serialno.detach or serialno.drop_source first.';
        END IF;
        RAISE NOTICE 'series "%" loses its source in %', hit.series, hit.object_identity;
        FOR trigger_name IN SELECT name FROM serialno.triggers_on(hit.objid) WHERE argument = hit.trigger LOOP
            EXECUTE format('DROP TRIGGER %I ON %s', trigger_name, hit.objid::regclass);
        END LOOP;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.follow_drop IS
    'Event trigger: removes a source with its table or column, and keeps the other columns that it reads.';

CREATE EVENT TRIGGER serialno_follow_drop ON sql_drop EXECUTE FUNCTION serialno.follow_drop();
ALTER EVENT TRIGGER serialno_follow_drop ENABLE ALWAYS;
-- Rights go by an object's name, so that every overload of a function has the same.
CREATE FUNCTION serialno.rights()
RETURNS TABLE (level text, privileges text, object text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH member AS (
        SELECT d.classid, d.objid
        FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'serialno'
    )
    SELECT 'usage', 'USAGE', 'SCHEMA serialno'
    UNION ALL
    SELECT CASE
               WHEN p.proname LIKE 'next\_%' OR p.proname IN ('peek', 'key', 'warm', 'list_counters') THEN 'usage'
               -- Creating a partition of an attached table copies its triggers, which takes this right.
               WHEN p.proname IN ('fill_number', 'note_unnumbered', 'number_at_commit') THEN 'usage'
               WHEN p.proname = 'triggers_on'
                    OR p.prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) THEN 'superuser'
               ELSE 'admin'
           END,
           'EXECUTE', 'FUNCTION ' || p.oid::regprocedure
    FROM member JOIN pg_proc p ON member.classid = 'pg_proc'::regclass AND p.oid = member.objid
    UNION ALL
    SELECT CASE c.relname WHEN 'counters' THEN 'usage' WHEN 'redis' THEN 'superuser' ELSE 'admin' END,
           CASE
               WHEN c.relkind = 'v' THEN 'SELECT'
               WHEN c.relname = 'sequence' THEN 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE'
               ELSE 'SELECT, INSERT'
           END,
           'TABLE ' || c.oid::regclass
    FROM member JOIN pg_class c ON member.classid = 'pg_class'::regclass AND c.oid = member.objid
    WHERE c.relkind IN ('r', 'v')
$$;
COMMENT ON FUNCTION serialno.rights IS 'Each object of the extension, and the level of rights that it belongs to.';

CREATE FUNCTION serialno.change_rights(statement text, role name, levels text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    item record;
BEGIN
    IF role IS NULL OR role <> 'public' AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role "%s" does not exist', role),
            HINT = 'Create the role first, and spell it as pg_roles does.';
    ELSIF role = 'pg_database_owner' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'the rights of "pg_database_owner" cannot change',
            HINT = 'The database''s owner is always an admin.';
    END IF;
    FOR item IN SELECT * FROM serialno.rights() WHERE level = ANY (levels) LOOP
        EXECUTE format(statement, item.privileges, item.object, role);
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.change_rights IS 'Runs a GRANT or REVOKE on each object of these levels, with the caller''s own rights.';

CREATE FUNCTION serialno.grant_usage(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('GRANT %s ON %s TO %I', role, '{usage}') $$;
COMMENT ON FUNCTION serialno.grant_usage IS 'Lets a role take numbers and look at counters.';

CREATE FUNCTION serialno.grant_admin(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('GRANT %s ON %s TO %I', role, '{usage,admin}') $$;
COMMENT ON FUNCTION serialno.grant_admin IS
    'Lets a role also define series, move counters, grant these rights, and dump and restore the tables.';

CREATE FUNCTION serialno.revoke_granted(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('REVOKE %s ON %s FROM %I', role, '{usage,admin}') $$;
COMMENT ON FUNCTION serialno.revoke_granted IS 'The part of revoke_rights that undoes grant_usage and grant_admin.';

-- Only its grantor can revoke a right, and after a restore by the database's owner, that is the owner.
CREATE FUNCTION serialno.revoke_rights(role name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller text := current_setting('role');
BEGIN
    IF pg_has_role('pg_database_owner', 'USAGE') THEN
        PERFORM set_config('role', 'pg_database_owner', true);
        PERFORM serialno.change_rights('REVOKE %s ON %s FROM %I', role, '{usage,admin}');
        PERFORM set_config('role', caller, true);
    END IF;
    PERFORM serialno.revoke_granted(role);
END $$;
COMMENT ON FUNCTION serialno.revoke_rights IS 'Takes back all rights on serialno that a role was granted.';

-- The database's owner may pass its rights on, or it could not restore a dump's GRANT statements.
DO $$
DECLARE
    item record;
    grantee text;
BEGIN
    FOR item IN SELECT * FROM serialno.rights() LOOP
        -- Default privileges may have granted something to any role.
        FOR grantee IN
            SELECT 'PUBLIC'
            UNION
            SELECT acl.grantee::regrole::text
            FROM pg_default_acl, aclexplode(defaclacl) AS acl
            WHERE defaclrole = quote_ident(current_user)::regrole AND acl.grantee NOT IN (0, defaclrole)
        LOOP
            EXECUTE format('REVOKE ALL ON %s FROM %s', item.object, grantee);
        END LOOP;
        IF item.level <> 'superuser' THEN
            EXECUTE format('GRANT %s ON %s TO pg_database_owner WITH GRANT OPTION', item.privileges, item.object);
        END IF;
    END LOOP;
END $$;
