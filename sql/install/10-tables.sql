\echo Use "CREATE EXTENSION serialno" to load this file. \quit

-- This script runs as a superuser for any database owner, who may have planted operators or
-- functions in the target schema.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
    IF to_regclass('serialno.history') IS NOT NULL THEN
        RAISE duplicate_object USING
            MESSAGE = 'this database has the SQL edition of serialno, which the extension cannot be installed over',
            HINT = 'To move, run `serialno copy` into an empty database, then SELECT serialno.uninstall(), CREATE EXTENSION serialno, copy back and `serialno apply`.';
    END IF;
END $$;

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
    past_formats text[] NOT NULL,
    configurable boolean NOT NULL DEFAULT false,
    prefix       text NOT NULL DEFAULT ''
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
