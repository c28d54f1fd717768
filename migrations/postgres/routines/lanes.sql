{#
Concurrent mode. The holder of a counter's row raises its ceiling and spreads those numbers over lanes, which others see
once it commits. Blocks never overlap, and a lane is locked while it is used, so no number repeats.
#}
{% from "postgres/routines/macros.sql" import keeps_snapshot, own_lane, queue, slot, step_lane, stock_of, top, unexpired, usable %}
{% set lanes = 256 %}
{# An untouched lane comes first, so that connections each keep one to themselves. #}
{% set order = "l.remaining < l.size, l.next_no" %}

CREATE OR REPLACE FUNCTION serialno.refill(s serialno.series, k text, n bigint, waited boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    c serialno.sequence;
    stock_id uuid := ({{ stock_of("k") }});
    earned numeric;
    had record;
    amount bigint;
    piece bigint;
BEGIN
    IF stock_id IS NULL THEN
        IF NOT waited THEN
            RETURN;
        END IF;
        DELETE FROM serialno.stock t WHERE t.key = k;
        INSERT INTO serialno.stock AS t (key) VALUES (k) RETURNING t.id INTO stock_id;
        IF NOT {{ keeps_snapshot() }} THEN
            DELETE FROM serialno.lane WHERE ctid = ANY (ARRAY(
                SELECT l.ctid FROM serialno.lane l WHERE l.filled_at < now() - interval '1 min' FOR UPDATE SKIP LOCKED));
        END IF;
    END IF;
    SELECT count(*) AS lanes, coalesce(bool_or({{ unexpired("l") }}), false) AS busy,
           coalesce(sum(l.remaining) FILTER (WHERE l.remaining >= n AND l.filled_at > clock_timestamp() - interval '1 s'), 0) AS fresh,
           greatest(extract(epoch FROM clock_timestamp() - max(l.filled_at)), 0.001) AS seconds
    INTO had FROM serialno.lane l WHERE l.stock = stock_id;
    WITH spent AS (
        DELETE FROM serialno.lane WHERE ctid = ANY (ARRAY(
            SELECT l.ctid FROM serialno.lane l
            WHERE l.stock = stock_id AND NOT (l.remaining >= n AND {{ unexpired("l") }}) FOR UPDATE SKIP LOCKED))
        RETURNING size - remaining AS issued
    )
    SELECT had.lanes - count(*), coalesce(sum(issued), 0) INTO had.lanes, earned FROM spent;
    IF NOT (waited OR had.busy) THEN
        DELETE FROM serialno.stock t WHERE t.key = k;
        RETURN;
    END IF;

    -- Each number that a lane has issued pays for itself and for one more, so no more can expire than were issued.
    -- Within that, it reserves a second of demand, and stays well clear of the end of the range.
    c := serialno.find(k);
    amount := least(2 * earned + CASE WHEN waited THEN n ELSE 0 END,
                    greatest(earned / had.seconds - had.fresh, CASE WHEN waited THEN earned + n END),
                    div(serialno.steps_left(c.current_no, c.step, {{ top("s") }}), 16));
    IF c.step < 1 OR amount < n OR had.lanes >= {{ lanes }} THEN
        RETURN;
    END IF;
    piece := n * greatest(amount / n / ({{ lanes }} - had.lanes), 1);
    INSERT INTO serialno.lane
    SELECT stock_id, free.lane, c.current_no + ((free.place - 1) * piece + 1) * c.step, c.step, piece, piece, (SELECT clock_timestamp())
    FROM (
        SELECT i AS lane, row_number() OVER (ORDER BY i) AS place FROM generate_series(1, {{ lanes }}) i
        WHERE i NOT IN (SELECT l.lane FROM serialno.lane l WHERE l.stock = stock_id)
    ) free
    WHERE free.place <= amount / piece;
    GET DIAGNOSTICS amount = ROW_COUNT;
    PERFORM serialno.store(s, k, true, c.current_no + amount * piece * c.step);
    -- Those who take from these lanes log nothing, so the ceiling must be durable before they see them.
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
END $$;
COMMENT ON FUNCTION serialno.refill IS 'For the holder of a counter''s row: fills its lanes if it is busy, and drops them once it is quiet.';

CREATE OR REPLACE FUNCTION serialno.take_from_lane(s serialno.series, k text, n bigint, OUT first bigint, OUT step bigint)
LANGUAGE plpgsql AS $$
DECLARE
    memory text := {{ own_lane("k") }};
    own text := current_setting(memory, true);
    picked boolean := false;
    unused bigint;
BEGIN
    LOOP
        IF own <> '' THEN
            {{ step_lane("own", "n", "n") }}, u.step, u.remaining INTO first, step, unused;
            EXIT WHEN FOUND;
        END IF;
        SELECT l.lane INTO own FROM serialno.lane l WHERE {{ usable("n") }} ORDER BY {{ order }} LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
        picked := true;
        EXIT WHEN NOT FOUND;
    END LOOP;
    IF picked OR unused = 0 THEN
        own := set_config(memory, CASE WHEN unused > 0 THEN own ELSE '' END, false);
    END IF;
    IF first IS NULL THEN
        RETURN;
    ELSIF {{ keeps_snapshot() }} THEN
        -- The lanes may have been emptied since the snapshot.
        INSERT INTO serialno.stock (key) VALUES (k) ON CONFLICT DO NOTHING;
        IF FOUND THEN
            PERFORM serialno.refuse_snapshot(k);
        END IF;
    END IF;

    -- Refilling at half spares the others a wait for this transaction.
    IF NOT picked THEN
        RETURN;
    ELSIF (
        SELECT count(*) FILTER (WHERE l.remaining < n) * CASE WHEN max(l.filled_at) > clock_timestamp() - interval '1 s' THEN 2 ELSE {{ lanes }} END
               >= count(*)
        FROM serialno.lane l WHERE l.stock = ({{ stock_of("k") }})
    ) AND coalesce(current_setting({{ slot(queue("k")) }}, true), '') = '' AND pg_try_advisory_xact_lock({{ queue("k") }}) THEN
        PERFORM set_config({{ slot(queue("k")) }}, '(0,1)', true);
        PERFORM FROM serialno.sequence q WHERE q.key = k FOR NO KEY UPDATE SKIP LOCKED;
        IF FOUND THEN
            PERFORM serialno.refill(s, k, n, false);
        END IF;
    END IF;
END $$;
COMMENT ON FUNCTION serialno.take_from_lane IS 'Takes n numbers from a lane that nobody holds. Null if there is none.';

CREATE OR REPLACE FUNCTION serialno.next_in_lanes(k text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    n bigint := 1;
BEGIN
    RETURN (SELECT l.next_no FROM serialno.lane l WHERE {{ usable("n") }}
            ORDER BY l.lane::text IS DISTINCT FROM current_setting({{ own_lane("k") }}, true), {{ order }} LIMIT 1);
END $$;
COMMENT ON FUNCTION serialno.next_in_lanes IS 'The number that take_from_lane would return if no lane were held.';

CREATE OR REPLACE FUNCTION serialno.wait_for_row(k text, n bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock({{ queue("k") }});
    PERFORM FROM serialno.lane l WHERE {{ usable("n") }} LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
    IF FOUND THEN
        -- Only a rollback gives up the place in the queue, so that those behind need not wait for this transaction.
        RAISE SQLSTATE 'SN001';
    END IF;
    RETURN true;
EXCEPTION WHEN SQLSTATE 'SN001' THEN
    RETURN false;
END $$;
COMMENT ON FUNCTION serialno.wait_for_row IS 'Queues for a counter''s row. False, and out of the queue, if a lane is free by then.';
