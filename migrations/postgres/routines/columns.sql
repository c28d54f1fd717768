{#
What the triggers of attached columns call. A change of a series locks its attached tables, so `digest` differs from
the one in the series' row only where that row came from elsewhere.
#}
{% from "postgres/routines/macros.sql" import checked %}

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
