{# From a series, a scope and a date to a counter's key and a formatted number. #}
{% from "postgres/routines/macros.sql" import checked, entry, keeps_snapshot %}
{# A date comes in one of three arguments, by its type. #}
{% set date = "day date, instant timestamptz, written text" %}

CREATE OR REPLACE FUNCTION serialno.scope_text(series text, scope anycompatible) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- concat runs no cast, which the type's owner could have written.
    written text := concat(scope);
    kind regtype := pg_typeof(scope);
    t record;
BEGIN
    IF scope IS NOT DISTINCT FROM NULL THEN
        RETURN serialno.refuse_null('scope');
    END IF;
    WHILE kind <> ALL ('{text,varchar,bpchar,int2,int4,int8,uuid}'::regtype[]) LOOP
        IF kind = 'numeric'::regtype THEN
            RETURN trim_scale(written::numeric)::text;
        END IF;
        SELECT typbasetype, typcategory INTO t FROM pg_type WHERE oid = kind;
        EXIT WHEN t.typcategory IN ('S', 'E', 'B');
        IF t.typbasetype = 0 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('series "%s": a scope is text, a number, a uuid or an enum', series),
                HINT = 'A date comes after the scope, which is '''' for none. Cast any other type to text.';
        END IF;
        kind := t.typbasetype;
    END LOOP;
    RETURN rtrim(written, ' ');
END $$;
COMMENT ON FUNCTION serialno.scope_text IS 'A scope as keys hold it, if its type has one spelling under all settings.';

CREATE OR REPLACE FUNCTION serialno.spell(p_series text, p_fold bigint, p_scope text, recording boolean) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    recorded text;
BEGIN
    LOOP
        SELECT s.scope INTO recorded FROM serialno.spelling s WHERE s.series = p_series COLLATE "C" AND s.fold = p_fold;
        EXIT WHEN FOUND OR p_fold IS NULL OR NOT recording;
        INSERT INTO serialno.spelling (series, fold, scope) VALUES (p_series, p_fold, p_scope) ON CONFLICT DO NOTHING;
    END LOOP;
    RETURN coalesce(recorded, p_scope);
END $$;
COMMENT ON FUNCTION serialno.spell IS 'The spelling that names a scope''s counters, which is the first one seen.';

CREATE OR REPLACE FUNCTION serialno.spell_call(s serialno.series, scope text, recording boolean) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    fold bigint;
BEGIN
    IF s.folding = 'citext' THEN
        fold := {{ citext_fold }};
    ELSIF to_regcollation(s.folding) IS NOT NULL THEN
        EXECUTE format('SELECT ' || {{ collated_fold }}, to_regcollation(s.folding)) INTO fold USING scope;
    END IF;
    RETURN serialno.spell(s.name, fold, scope, recording AND scope <> '');
END $$;
COMMENT ON FUNCTION serialno.spell_call IS 'The same for the scope of a call, by the folding of its series.';

CREATE OR REPLACE FUNCTION serialno.day_written(series text, written text, zone text, as_month boolean) RETURNS date
LANGUAGE plpgsql STABLE AS $$
DECLARE
    given text COLLATE "C" := btrim(written, E' \t\n\r\f\x0b');
BEGIN
    IF as_month AND given ~ '^[1-9][0-9]{3}-?(0[1-9]|1[0-2])$' THEN
        RETURN make_date(left(given, 4)::integer, right(given, 2)::integer, 1);
    ELSIF NOT {{ written.is_valid }} THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('series "%s": "%s" is not a %s', series, left(written, 40), CASE WHEN as_month THEN 'year and month' ELSE 'date' END),
            HINT = CASE
                WHEN as_month THEN 'Write it as 202701 or 2027-01, or pass a date or a timestamp.'
                ELSE 'Write it as 2027-01-31, 2027-01-31 15:30:00 or 2027-01-31 15:30:00+09:00.'
            END;
    ELSIF {{ written.is_instant }} THEN
        RETURN {{ written.day_in_zone }};
    END IF;
    RETURN {{ written.day }};
END $$;
COMMENT ON FUNCTION serialno.day_written IS 'The day of a date, a timestamp or a month that is given as text.';

CREATE OR REPLACE FUNCTION serialno.locate(
    series text, scope text, {{ date }}, as_month boolean, taking boolean,
    OUT s serialno.series, OUT own serialno.scope_setting, OUT spelt text, OUT dated date, OUT k text
)
LANGUAGE plpgsql AS $$
DECLARE
    zone text;
BEGIN
    IF series IS NULL OR num_nonnulls(day, instant, written) = 0 THEN
        PERFORM serialno.refuse_null(CASE WHEN series IS NULL THEN 'series' WHEN as_month THEN 'ym' ELSE 'at' END);
    END IF;
    FOR attempt IN 1..2 LOOP
        s := serialno.enter(rtrim(series, ' '), taking);
        IF s.name IS NULL THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('series "%s" is not defined', left(series, 200)),
                HINT = 'Put it in serialno.toml and run `serialno apply`.';
        ELSIF s.folding IS NOT NULL THEN
            scope := serialno.spell_call(s, scope, taking);
        END IF;
        spelt := scope;
        IF s.configurable THEN
            own := serialno.own_settings(s.name, scope, taking);
        END IF;
        zone := coalesce(own.time_zone, s.time_zone);
        IF instant IS NOT NULL THEN
            dated := {{ day_of_instant }};
        ELSE
            dated := coalesce(day, serialno.day_written(s.name, written, zone, as_month));
        END IF;
        IF NOT {{ is_day }} THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('series "%s": cannot number a document dated %s', s.name, coalesce(written, dated::text)),
                HINT = 'Give a day of the calendar in the years 1000 to 9999.';
        END IF;
        k := serialno.compiled(s.digest, own, scope, dated, NULL);
        IF k IS NOT NULL THEN
            k := {{ checked("k") }};
            RETURN;
        END IF;
        -- A transaction learns of a replaced function only when it locks a table that it has not locked yet.
        PERFORM pg_relation_size('serialno.rights_given');
    END LOOP;
    IF {{ keeps_snapshot() }} AND EXISTS (SELECT FROM serialno.series d WHERE d.name = s.name AND d.xmax::text <> '0') THEN
        PERFORM serialno.refuse_snapshot(s.name);
    END IF;
    PERFORM serialno.refuse_stale(s.name);
END $$;
COMMENT ON FUNCTION serialno.locate IS 'The definition, settings, scope, day and key of a document.';

CREATE OR REPLACE FUNCTION serialno.take_number(series text, scope anycompatible, {{ date }}) RETURNS text
{{ entry() }} AS $$
DECLARE
    tenant text COLLATE "C" := serialno.scope_text(series, scope);
    d record := serialno.locate(series COLLATE "C", tenant, day, instant, written COLLATE "C", false, true);
    number bigint := (serialno.take_run(d.s, d.k COLLATE "C", 1)).first;
BEGIN
    IF (d.s).configurable THEN
        -- It may have waited for a change of both the number and the prefix.
        d.own := serialno.own_settings((d.s).name, d.spelt, false);
    END IF;
    RETURN serialno.compiled((d.s).digest, d.own, d.spelt COLLATE "C", d.dated, number);
END $$;
COMMENT ON FUNCTION serialno.take_number IS 'What next_number does.';

CREATE OR REPLACE FUNCTION serialno.take_serial(module anycompatible, {{ date }}) RETURNS bigint
{{ entry() }} AS $$
DECLARE
    tenant text COLLATE "C" := serialno.scope_text({{ builtin.name }}, module);
    d record := serialno.locate({{ builtin.name }}, tenant, day, instant, written COLLATE "C", true, true);
BEGIN
    RETURN (serialno.take_run(d.s, d.k COLLATE "C", 1)).first;
END $$;
COMMENT ON FUNCTION serialno.take_serial IS 'What next_serial does.';

CREATE OR REPLACE FUNCTION serialno.take_serials(module anycompatible, {{ date }}, n bigint) RETURNS SETOF bigint
{{ entry() }} AS $$
DECLARE
    tenant text COLLATE "C" := serialno.scope_text({{ builtin.name }}, module);
    d record := serialno.locate({{ builtin.name }}, tenant, day, instant, written COLLATE "C", true, true);
BEGIN
    RETURN QUERY SELECT serialno.take_many(d.k, n);
END $$;
COMMENT ON FUNCTION serialno.take_serials IS 'What next_serials does.';

CREATE OR REPLACE FUNCTION serialno.find_key(series text, scope anycompatible, {{ date }}) RETURNS text
{{ entry() }} AS $$
DECLARE
    tenant text COLLATE "C" := serialno.scope_text(series, scope);
BEGIN
    RETURN (serialno.locate(series COLLATE "C", tenant, day, instant, written COLLATE "C", false, false)).k;
END $$;
COMMENT ON FUNCTION serialno.find_key IS 'What serialno.key does.';

CREATE OR REPLACE FUNCTION serialno.find_preview(series text, scope anycompatible, {{ date }}) RETURNS text
{{ entry() }} AS $$
DECLARE
    tenant text COLLATE "C" := serialno.scope_text(series, scope);
    d record := serialno.locate(series COLLATE "C", tenant, day, instant, written COLLATE "C", false, false);
    k text COLLATE "C" := d.k;
    number bigint;
BEGIN
    IF (d.s).mode <> 'gapless' AND NOT pg_is_in_recovery() THEN
        number := serialno.next_in_lanes(k);
    END IF;
    number := coalesce(number, serialno.first_after(d.s, k, (SELECT q FROM serialno.sequence q WHERE q.key = k), 1));
    RETURN coalesce(serialno.compiled((d.s).digest, d.own, d.spelt COLLATE "C", d.dated, number), serialno.refuse_snapshot(series));
END $$;
COMMENT ON FUNCTION serialno.find_preview IS 'What serialno.preview does.';
