{# The one way to a number, and the functions on single counters. #}
{% from "postgres/routines/macros.sql" import checked, entered, entry, keeps_snapshot, own_lane, queue, slot, step_lane, top %}
{# Takes the next number of a row if that is one step up. Whatever else a counter does is left to first_after. #}
{% macro step_on(row, top) -%}
UPDATE serialno.sequence q SET current_no = q.current_no + q.step
        WHERE {{ row }} AND q.step > 0 AND q.current_no::numeric + q.step <= {{ top }}
        RETURNING q.current_no, q.step, set_config(slot, q.ctid::text, true) INTO first, step, noted
{%- endmacro %}

CREATE OR REPLACE FUNCTION serialno.take_run(s serialno.series, k text, n bigint, OUT first bigint, OUT step bigint)
LANGUAGE plpgsql AS $$
DECLARE
    queue bigint := {{ queue("k") }};
    slot text := {{ slot("queue") }};
    held text := nullif(current_setting(slot, true), '');
    noted text;
    waited boolean := false;
    run record;
    c serialno.sequence;
    last bigint;
BEGIN
    -- An index leads through every version that this transaction has written, and the ctid to the newest.
    IF held IS NOT NULL AND n = 1 THEN
        {{ step_on("q.ctid = held::tid AND q.key = k", top("s")) }};
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;

    IF s.mode <> 'gapless' THEN
        LOOP
            run := serialno.take_from_lane(s, k, n);
            IF run.first IS NOT NULL THEN
                first := run.first;
                step := run.step;
                RETURN;
            END IF;
            EXIT WHEN held IS NOT NULL OR pg_try_advisory_xact_lock(queue);
            waited := true;
            EXIT WHEN serialno.wait_for_row(k, n);
        END LOOP;
    ELSIF held IS NULL THEN
        noted := pg_advisory_xact_lock(queue);
    END IF;

    IF n = 1 THEN
        {{ step_on("q.key = k", top("s")) }};
    END IF;
    WHILE first IS NULL LOOP
        c := serialno.find(k);
        first := serialno.first_after(s, k, c, n);
        step := coalesce(c.step, s.step);
        last := serialno.nth(first, n - 1, step, s.start, {{ top("s") }});
        IF NOT serialno.store(s, k, c.key IS NOT NULL, last) THEN
            first := NULL;
        ELSIF s.mode <> 'gapless' AND last <> c.current_no + n::numeric * step THEN
            -- It has wrapped, and the new lap will come to the numbers that lanes still hold.
            DELETE FROM serialno.stock t WHERE t.key = k;
        END IF;
    END LOOP;
    IF s.mode <> 'gapless' THEN
        PERFORM serialno.refill(s, k, n, waited);
    END IF;
END $$;
COMMENT ON FUNCTION serialno.take_run IS 'Takes n numbers in the mode of their series, and returns the first and their step.';

CREATE OR REPLACE FUNCTION serialno.take_one(key text) RETURNS bigint
{{ entry() }} AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
    slot text := {{ slot(queue("k")) }};
    held text := current_setting(slot, true);
    gapless boolean;
    has_lanes boolean;
    own text;
    top bigint;
    first bigint;
    step bigint;
    noted text;
BEGIN
    -- The usual cases of take_run are spelt out here, since each expression on the way costs a microsecond.
    IF {{ entered("split_part(k, ':', 1)") }} THEN
        SELECT d.mode = 'gapless' AND d.xmax = '0'::xid, d.mode <> 'gapless', {{ top("d") }} INTO gapless, has_lanes, top
        FROM serialno.series d WHERE d.name = split_part(k, ':', 1);
        IF NOT coalesce(gapless, split_part(k, ':', 1) <> {{ builtin.name }}) THEN
            own := CASE WHEN has_lanes IS NOT FALSE AND coalesce(held, '') = '' AND NOT {{ keeps_snapshot() }}
                THEN current_setting({{ own_lane("k") }}, true) END;
            IF own <> '' THEN
                {{ step_lane("own", "1", "2") }} INTO first;
            END IF;
        ELSIF held <> '' THEN
            {{ step_on("q.ctid = held::tid AND q.key = k", "coalesce(top, " ~ plain_max ~ ")") }};
        ELSIF pg_advisory_xact_lock({{ queue("k") }}) IS NOT NULL THEN
            {{ step_on("q.key = k", "coalesce(top, " ~ plain_max ~ ")") }};
        END IF;
        IF first IS NOT NULL THEN
            RETURN first;
        END IF;
    END IF;
    RETURN (serialno.take_run(serialno.enter(split_part(k, ':', 1)), k, 1)).first;
END $$;
COMMENT ON FUNCTION serialno.take_one IS 'What next_sequence does.';

CREATE OR REPLACE FUNCTION serialno.take_many(key text, n bigint) RETURNS SETOF bigint
{{ entry() }} AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
    s serialno.series;
    run record;
BEGIN
    IF n IS NULL THEN
        PERFORM serialno.refuse_null('n');
    ELSIF n NOT BETWEEN 0 AND {{ max_count }} THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot take %s numbers from "%s"', n, k),
            HINT = 'Ask for 0 to {{ max_count }} numbers at a time.';
    END IF;
    s := serialno.enter(split_part(k, ':', 1));
    IF n = 0 THEN
        PERFORM serialno.check_period(s, k);
        RETURN;
    END IF;
    run := serialno.take_run(s, k, n);
    IF run.step > 0 AND run.first + (n - 1)::numeric * run.step <= {{ top("s") }} THEN
        RETURN QUERY SELECT generate_series(run.first, (run.first + (n - 1)::numeric * run.step)::bigint, run.step);
    ELSE
        RETURN QUERY SELECT serialno.nth(run.first, i, run.step, s.start, {{ top("s") }}) FROM generate_series(0, n - 1) i;
    END IF;
END $$;
COMMENT ON FUNCTION serialno.take_many IS 'What next_sequences does.';

CREATE OR REPLACE FUNCTION serialno.peek(key text) RETURNS bigint STRICT
{{ entry() }} AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
BEGIN
    RETURN (SELECT q.current_no FROM serialno.sequence q WHERE q.key = k);
END $$;
COMMENT ON FUNCTION serialno.peek IS
    'A number above which a counter has issued nothing in its current lap, or null if there is no such counter. It takes nothing and waits for nobody.';

CREATE OR REPLACE FUNCTION serialno.advance(key text, last bigint) RETURNS void
{{ entry() }} AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
    s serialno.series := serialno.enter(split_part(k, ':', 1));
BEGIN
    IF last IS NULL THEN
        PERFORM serialno.refuse_null('last');
    END IF;
    PERFORM serialno.check_period(s, k);
    PERFORM serialno.move_past(s, k, last);
END $$;
COMMENT ON FUNCTION serialno.advance IS 'Makes a counter''s next number higher than last. It never moves a counter back.';

-- A view calls functions with its reader's rights, so this one calls none of serialno's.
CREATE OR REPLACE VIEW serialno.counters AS
SELECT k.key, s.name AS series,
       nullif(CASE WHEN s.reset = 'never' THEN k.rest WHEN {{ ends_in_period.counter }} THEN regexp_replace(k.rest, ':?[^:]*$', '') END, '') AS scope,
       CASE WHEN s.reset <> 'never' AND {{ ends_in_period.counter }} THEN split_part(k.rest, ':', -1) END AS period,
       coalesce(s.mode, 'gapless') AS mode, q.current_no AS last,
       CASE WHEN q.step > 0 THEN
           least(greatest(div(CASE WHEN s.name IS NULL THEN {{ plain_max }} ELSE {{ top("s") }} END - q.current_no::numeric, q.step), 0), 9223372036854775807)::bigint
       END AS remaining
FROM serialno.sequence q
CROSS JOIN LATERAL (SELECT q.key::text AS key, substr(q.key, length(split_part(q.key, ':', 1)) + 2) AS rest) k
LEFT JOIN (
    SELECT name, mode, max, reset FROM serialno.series
    UNION ALL
    SELECT name, mode, max, reset FROM unnest(ARRAY[{{ builtin.row }}::serialno.series])
    WHERE NOT EXISTS (SELECT FROM serialno.series WHERE name = {{ builtin.name }})
) s ON s.name = split_part(q.key, ':', 1);
COMMENT ON VIEW serialno.counters IS 'Every counter, with how many numbers remain before it wraps or is used up.';
