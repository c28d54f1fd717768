{# Reading and locking definitions. #}
{% from "postgres/routines/macros.sql" import all_gates, entered, entry, gate, keeps_snapshot, of_series %}

CREATE OR REPLACE FUNCTION serialno.undefined(name text) RETURNS serialno.series
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE name WHEN {{ builtin.name }} THEN {{ builtin.row }}::serialno.series ELSE {{ plain }}::serialno.series END
$$;
COMMENT ON FUNCTION serialno.undefined IS 'What governs a name that has no row: the built-in series, or a rule without a name.';

CREATE OR REPLACE FUNCTION serialno.check_snapshot(name text, was_defined boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- A conflict with a row that is newer than the snapshot is a serialization failure, and locks nothing.
    INSERT INTO serialno.series SELECT (jsonb_populate_record({{ plain }}::serialno.series, jsonb_build_object('name', name))).*
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RAISE SQLSTATE 'SN001';
    END IF;
EXCEPTION WHEN SQLSTATE 'SN001' THEN
    IF was_defined THEN
        PERFORM serialno.refuse_snapshot(name);
    END IF;
END $$;
COMMENT ON FUNCTION serialno.check_snapshot IS 'Fails if a series has been defined, changed or dropped since the snapshot.';

CREATE OR REPLACE FUNCTION serialno.enter(name text, taking boolean DEFAULT true) RETURNS serialno.series
LANGUAGE plpgsql AS $$
DECLARE
    found_row record;
BEGIN
    IF taking AND NOT {{ entered("name") }} THEN
        RAISE read_only_sql_transaction USING
            MESSAGE = format('cannot change "%s" in a read-only transaction', name),
            HINT = 'Use a read-write transaction on the primary. serialno.peek works here.';
    END IF;
    SELECT d AS s, d.xmax INTO found_row FROM serialno.series d WHERE d.name = enter.name COLLATE "C";
    IF NOT FOUND THEN
        RETURN serialno.undefined(name);
    ELSIF found_row.xmax <> '0'::xid AND taking AND {{ keeps_snapshot() }} THEN
        PERFORM serialno.check_snapshot(name, true);
    END IF;
    RETURN found_row.s;
END $$;
COMMENT ON FUNCTION serialno.enter IS
    'The definition under a name. For a caller that takes numbers, it then stays as it is until the transaction ends.';

CREATE OR REPLACE FUNCTION serialno.lock_series(names text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(names) = 1 THEN
        PERFORM pg_advisory_xact_lock_shared({{ all_gates() }});
        PERFORM pg_advisory_xact_lock({{ gate("names[1]") }});
    ELSIF names IS NULL OR EXISTS (SELECT FROM unnest(names) name WHERE NOT pg_try_advisory_xact_lock({{ gate("name") }})) THEN
        RAISE SQLSTATE 'SN001';
    END IF;
EXCEPTION WHEN SQLSTATE 'SN001' THEN
    -- To wait for one series while holding another would deadlock with a caller of both.
    PERFORM pg_advisory_xact_lock({{ all_gates() }});
END $$;
COMMENT ON FUNCTION serialno.lock_series IS 'Waits for the callers of some series, or with null of all, and holds up new ones.';

CREATE OR REPLACE FUNCTION serialno.share_series(name text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_advisory_xact_lock_shared({{ all_gates() }});
    SELECT pg_advisory_xact_lock_shared({{ gate("name") }})
$$;
COMMENT ON FUNCTION serialno.share_series IS 'Keeps a series as it is until the transaction ends.';

CREATE OR REPLACE FUNCTION serialno.lock_for_deploy(tables regclass[], names text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
    -- It gives way before anyone who waits for it looks for a deadlock, and would be the one to fail.
    deadline timestamptz := clock_timestamp() + least(current_setting('deadlock_timeout')::interval, '1 s') * 0.8;
    tbl regclass;
BEGIN
    FOREACH tbl IN ARRAY tables || NULL::regclass LOOP
        PERFORM set_config('lock_timeout', greatest(extract(epoch FROM deadline - clock_timestamp()) * 1000, 1)::integer::text, true);
        IF tbl IS NULL THEN
            PERFORM serialno.lock_series(names);
        ELSE
            EXECUTE format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', tbl);
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.lock_for_deploy IS 'Locks attached tables against writers and then series, in the order that writers do.';

CREATE OR REPLACE FUNCTION serialno.forget_series(name text) RETURNS void
{{ entry() }} AS $$
DECLARE
    series_name text COLLATE "C" := rtrim(coalesce(name, serialno.refuse_null('name')), ' ');
BEGIN
    IF series_name = '' OR strpos(series_name, ':') > 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('"%s" cannot name a series', series_name),
            HINT = 'A series'' name is not empty and has no colon: it is the part of a key before the first colon.';
    END IF;
    PERFORM serialno.lock_series(ARRAY[series_name]);
    PERFORM serialno.enter(series_name);
{%- for table in ["sequence", "voided", "latest_day"] %}
    DELETE FROM serialno.{{ table }} t WHERE {{ of_series("t.key", "series_name") }};
{%- endfor %}
    UPDATE serialno.scope_setting t SET counting = false WHERE t.series = series_name AND t.counting;
END $$;
COMMENT ON FUNCTION serialno.forget_series IS 'Deletes all counters of a series and keeps its definition. For test suites.';

CREATE OR REPLACE FUNCTION serialno.define(
    name text, mode text DEFAULT NULL, start bigint DEFAULT NULL, step bigint DEFAULT NULL, max bigint DEFAULT NULL,
    cycle boolean DEFAULT NULL, format text DEFAULT NULL, reset text DEFAULT NULL, time_zone text DEFAULT NULL,
    year_starts bigint DEFAULT NULL, prefetch bigint DEFAULT NULL, configurable boolean DEFAULT NULL, prefix text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = 'this database has the SQL edition of serialno, where `serialno apply` defines series',
        HINT = 'Put the series in serialno.toml and run `serialno apply`, or have `serialno sql` write the migration.';
END $$;
COMMENT ON FUNCTION serialno.define IS 'Only says that serialno apply defines series in this edition.';

CREATE OR REPLACE FUNCTION serialno.attach(
    tbl regclass, col text, series text, scope_column text DEFAULT NULL, date_column text DEFAULT NULL,
    condition text DEFAULT NULL, at_commit boolean DEFAULT false, own_numbers text DEFAULT 'advance',
    chronological boolean DEFAULT false, scope text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = 'this database has the SQL edition of serialno, where `serialno apply` attaches columns',
        HINT = 'Put the column in serialno.toml and run `serialno apply`, or have `serialno sql` write the migration.';
END $$;
COMMENT ON FUNCTION serialno.attach IS 'Only says that serialno apply attaches columns in this edition.';

CREATE OR REPLACE VIEW serialno.sources AS
SELECT s.series, s.tbl, s.col, s.scope_column, s.date_column, s.condition, s.attached, s.at_commit,
       c.relowner::regrole AS role, s.own_numbers, s.chronological, s.scope, s.copies
FROM serialno.source s JOIN pg_class c ON c.oid = s.tbl::oid;
COMMENT ON VIEW serialno.sources IS 'The columns that hold each series'' numbers, and whether the series fills them.';
