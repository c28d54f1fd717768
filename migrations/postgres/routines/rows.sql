{# Locking, stepping and writing a counter's row. `s` is its series and `k` its checked key. #}
{% from "postgres/routines/macros.sql" import keeps_snapshot, queue, slot, top %}

CREATE OR REPLACE FUNCTION serialno.find(k text) RETURNS serialno.sequence
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    slot text := {{ slot(queue("k")) }};
    held text := current_setting(slot, true);
    c record;
BEGIN
    IF held <> '' THEN
        SELECT q AS counter INTO c FROM serialno.sequence q WHERE q.ctid = held::tid AND q.key = k FOR NO KEY UPDATE;
        IF FOUND THEN
            RETURN c.counter;
        END IF;
    ELSE
        held := pg_advisory_xact_lock({{ queue("k") }});
    END IF;
    SELECT q AS counter, q.ctid INTO c FROM serialno.sequence q WHERE q.key = k FOR NO KEY UPDATE;
    held := set_config(slot, coalesce(c.ctid::text, '(0,1)'), true);
    RETURN c.counter;
END $$;
COMMENT ON FUNCTION serialno.find IS 'Queues for a counter and locks its row. Null if it has none.';

CREATE OR REPLACE FUNCTION serialno.check_period(s serialno.series, k text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT ({{ ends_in_period.key }}) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('key "%s" does not end in a period of the %s series "%s"', k, s.reset, s.name),
            HINT = format('Use a key such as "%s:%s", or let next_number make it.', s.name, CASE s.reset
            {%- for reset, period in sample_periods %} WHEN '{{ reset }}' THEN '{{ period }}'{% endfor %} END);
    END IF;
END $$;
COMMENT ON FUNCTION serialno.check_period IS 'Refuses a key that lacks the period of its series.';

CREATE OR REPLACE FUNCTION serialno.store(s serialno.series, k text, found_row boolean, last bigint) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    slot text := {{ slot(queue("k")) }};
    held text := current_setting(slot, true);
BEGIN
    IF s.name IS NULL AND {{ keeps_snapshot() }} THEN
        -- The counter must not start or wrap by a rule that a new series has replaced.
        PERFORM serialno.check_snapshot(split_part(k, ':', 1), false);
    END IF;
    IF found_row THEN
        UPDATE serialno.sequence q SET current_no = last WHERE q.ctid = held::tid AND q.key = k RETURNING q.ctid INTO STRICT held;
    ELSE
        PERFORM serialno.check_period(s, k);
        INSERT INTO serialno.sequence AS q VALUES (k, last, s.step) ON CONFLICT DO NOTHING RETURNING q.ctid INTO held;
    END IF;
    RETURN FOUND AND set_config(slot, held, true) IS NOT NULL;
END $$;
COMMENT ON FUNCTION serialno.store IS 'Writes the counter that find has just looked for. False if another caller has created it since.';

CREATE OR REPLACE FUNCTION serialno.steps_left(number numeric, step bigint, max bigint) RETURNS numeric
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN step > 0 THEN greatest(div(max - number, step), 0) WHEN step < 0 THEN div(-9223372036854775808 - number, step) END
$$;
COMMENT ON FUNCTION serialno.steps_left IS 'How many steps lead from a number to the end of its range. Null if they never do.';

CREATE OR REPLACE FUNCTION serialno.nth(first bigint, i bigint, step bigint, start bigint, max bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN first + i::numeric * step <= max THEN first + i::numeric * step
        ELSE start + mod(i - 1 - serialno.steps_left(first, step, max), serialno.steps_left(start, step, max) + 1) * step
    END::bigint
$$;
COMMENT ON FUNCTION serialno.nth IS 'The number that comes i places after another.';

CREATE OR REPLACE FUNCTION serialno.first_after(s serialno.series, k text, c serialno.sequence, n bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    step bigint := coalesce(c.step, s.step);
    first numeric := coalesce(c.current_no::numeric + step, s.start);
    available numeric;
BEGIN
    IF step < 1 AND s.name IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('counter "%s" has step %s, which would repeat its numbers', k, step),
            HINT = 'Set its step to 1 or more.';
    ELSIF first > {{ top("s") }} AND s.cycle THEN
        first := s.start;
    END IF;
    IF first NOT BETWEEN -9223372036854775808 AND {{ top("s") }} THEN
        available := 0;
    ELSIF NOT s.cycle OR step < 0 THEN
        available := serialno.steps_left(first, step, {{ top("s") }}) + 1;
    END IF;
    IF available < n THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = CASE available
                WHEN 0 THEN format('counter "%s" is used up', k)
                ELSE format('counter "%s" has %s left of the %s numbers asked for', k, available, n)
            END,
            HINT = 'Raise the series'' max, or let it cycle if its numbers may repeat.';
    END IF;
    RETURN first;
END $$;
COMMENT ON FUNCTION serialno.first_after IS 'The first of the n numbers that follow a counter, which is null if it is new.';

CREATE OR REPLACE FUNCTION serialno.move_past(s serialno.series, k text, last bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    c serialno.sequence;
    origin bigint;
    target bigint;
BEGIN
    LOOP
        c := serialno.find(k);
        origin := coalesce(c.current_no, s.start);
        -- By whole steps, so that shards which share a series stay apart.
        target := last - mod(last::numeric - origin, greatest(coalesce(c.step, s.step), 1));
        EXIT WHEN last < origin OR target = c.current_no;
        IF s.cycle AND coalesce(c.step, s.step) > 0 AND serialno.steps_left(target, coalesce(c.step, s.step), {{ top("s") }}) = 0 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('counter "%s" has no number above %s: it wraps past %s', k, last, {{ top("s") }}),
                HINT = 'Define a series for it with a higher max, or with none.';
        END IF;
        EXIT WHEN serialno.store(s, k, c.key IS NOT NULL, target);
    END LOOP;
    IF s.mode <> 'gapless' THEN
        DELETE FROM serialno.stock t WHERE t.key = k;
    END IF;
END $$;
COMMENT ON FUNCTION serialno.move_past IS 'Makes a counter''s next number higher than last, and empties its lanes.';
