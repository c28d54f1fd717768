{#
What the triggers of attached columns call. A change of a series locks its attached tables, so they need not lock the
series, and `digest` differs from its row's only where that row came from elsewhere.
#}
{% from "postgres/routines/macros.sql" import checked, entered, queue, slot, top %}
{% macro one_step_up(row) -%}
SELECT q.current_no + q.step, set_config(slot, q.ctid::text, true) INTO number, held FROM serialno.sequence q
        WHERE {{ row }} AND q.step > 0 AND q.current_no::numeric + q.step <= (
            SELECT {{ top("d") }} FROM serialno.series d WHERE d.name = split_part(k, ':', 1) AND d.digest = propose.digest)
        FOR NO KEY UPDATE
{%- endmacro %}

CREATE OR REPLACE FUNCTION serialno.compiled_from(k text, digest bigint) RETURNS serialno.series
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    s serialno.series := serialno.enter(split_part(k, ':', 1));
BEGIN
    IF s.digest IS DISTINCT FROM digest THEN
        PERFORM serialno.refuse_stale(split_part(k, ':', 1));
    END IF;
    RETURN s;
END $$;
COMMENT ON FUNCTION serialno.compiled_from IS 'The series of a key, which must be the one that a trigger was made for.';

CREATE OR REPLACE FUNCTION serialno.lock_counter(s serialno.series, k text) RETURNS serialno.sequence
LANGUAGE plpgsql AS $$
DECLARE
    c serialno.sequence;
BEGIN
    LOOP
        c := serialno.find(k);
        IF c.key IS NOT NULL THEN
            RETURN c;
        END IF;
        PERFORM serialno.store(s, k, false, s.start - s.step);
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.lock_counter IS 'Locks a counter, which it creates just before its start if there is none.';

CREATE OR REPLACE FUNCTION serialno.hold(key text, digest bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
    c serialno.sequence := serialno.lock_counter(serialno.compiled_from(k, digest), k);
BEGIN
END $$;
COMMENT ON FUNCTION serialno.hold IS 'Locks a counter and takes nothing.';

CREATE OR REPLACE FUNCTION serialno.propose(key text, digest bigint) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
    slot text := {{ slot(queue("k")) }};
    held text := nullif(current_setting(slot, true), '');
    number bigint;
    s serialno.series;
BEGIN
    -- The usual case is spelt out, since each expression on the way costs a microsecond.
    IF held IS NOT NULL THEN
        {{ one_step_up("q.ctid = held::tid AND q.key = k") }};
    ELSIF {{ entered("split_part(k, ':', 1)") }} AND pg_advisory_xact_lock({{ queue("k") }}) IS NOT NULL THEN
        {{ one_step_up("q.key = k") }};
    END IF;
    IF FOUND THEN
        RETURN number;
    END IF;
    s := serialno.compiled_from(k, digest);
    RETURN serialno.first_after(s, k, serialno.lock_counter(s, k), 1);
END $$;
COMMENT ON FUNCTION serialno.propose IS 'Locks a counter and returns its next number, without taking it.';

CREATE OR REPLACE FUNCTION serialno.confirm(key text, number bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    k text COLLATE "C" := rtrim(key, ' ');
    slot text := {{ slot(queue("k")) }};
    held text := nullif(current_setting(slot, true), '');
    s serialno.series;
BEGIN
    UPDATE serialno.sequence q SET current_no = number
    WHERE q.ctid = held::tid AND q.key = k AND q.current_no::numeric + q.step = number
    RETURNING set_config(slot, q.ctid::text, true) INTO held;
    IF FOUND THEN
        RETURN;
    END IF;
    s := serialno.enter(split_part(k, ':', 1));
    IF serialno.first_after(s, k, serialno.lock_counter(s, k), 1) <> number THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('counter "%s": the number %s was taken by something else while its row was written', k, number),
            HINT = 'Have the table''s other triggers leave this counter alone.';
    END IF;
    PERFORM serialno.store(s, k, true, number);
END $$;
COMMENT ON FUNCTION serialno.confirm IS 'Takes the number that propose returned, unless the counter has moved since.';

CREATE OR REPLACE FUNCTION serialno.take(key text, digest bigint) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
BEGIN
    RETURN (serialno.take_run(serialno.compiled_from(k, digest), k, 1)).first;
END $$;
COMMENT ON FUNCTION serialno.take IS 'Takes a number for a row, in the mode of its series.';

CREATE OR REPLACE FUNCTION serialno.pass(key text, digest bigint, number bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    k text COLLATE "C" := {{ checked("key") }};
    s serialno.series := serialno.compiled_from(k, digest);
BEGIN
    IF NOT s.cycle THEN
        PERFORM serialno.move_past(s, k, number);
    END IF;
END $$;
COMMENT ON FUNCTION serialno.pass IS 'Moves a counter past a number that a row has brought, unless it cycles.';
