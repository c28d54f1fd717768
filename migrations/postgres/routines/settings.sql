{# Each scope's own prefix, time zone and fiscal year. #}
{% from "postgres/routines/macros.sql" import entry, top %}

CREATE OR REPLACE FUNCTION serialno.own_settings(series text, scope text, taking boolean DEFAULT true) RETURNS serialno.scope_setting
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    series_name text COLLATE "C" := series;
    tenant text COLLATE "C" := rtrim(scope, ' ');
    own serialno.scope_setting;
BEGIN
    SELECT * INTO own FROM serialno.scope_setting t WHERE t.series = series_name AND t.scope = tenant;
    IF taking AND own.counting IS NOT TRUE AND length(tenant) <= {{ max_key }} THEN
        -- The lock on the row keeps configure from changing the year under the scope's first counter.
        INSERT INTO serialno.scope_setting AS t (series, scope, counting) VALUES (series_name, tenant, true)
        ON CONFLICT ON CONSTRAINT scope_setting_pkey DO UPDATE SET counting = true RETURNING t.* INTO own;
    END IF;
    RETURN own;
END $$;
COMMENT ON FUNCTION serialno.own_settings IS 'The settings of a scope, which are null where it follows its series.';

CREATE OR REPLACE FUNCTION serialno.catch_up_scope(s serialno.series, own serialno.scope_setting) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on SET row_security = off AS $$
DECLARE
    reader text;
    highest record;
BEGIN
    FOREACH reader IN ARRAY serialno.compiled_readers(s.digest) LOOP
        BEGIN
            FOR highest IN EXECUTE
                'SELECT key, max(number) AS number FROM (' || reader || quote_literal(own.scope) || ' OFFSET 0) held GROUP BY 1 ORDER BY 1'
                USING own.scope, own.prefix, own.past_prefixes, own.time_zone, own.year_starts
            LOOP
                PERFORM serialno.pass(highest.key, s.digest, highest.number);
            END LOOP;
        EXCEPTION WHEN invalid_text_representation OR numeric_value_out_of_range THEN
            -- The scope is no value of this table's column, so no row has it.
            NULL;
        END;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.catch_up_scope IS 'Moves a scope''s counters past the rows that hold its new prefix already.';

CREATE OR REPLACE FUNCTION serialno.configure(
    series text, scope anycompatible, prefix text DEFAULT NULL, time_zone text DEFAULT NULL,
    year_starts bigint DEFAULT NULL, next bigint DEFAULT NULL
) RETURNS void
{{ entry() }} AS $$
DECLARE
    tenant text COLLATE "C" := serialno.scope_text(series, scope);
    d record := serialno.locate(series COLLATE "C", tenant, NULL, now(), NULL, false, false);
    s serialno.series := serialno.enter((d.s).name);
    stem text COLLATE "C";
    k text COLLATE "C";
    old serialno.scope_setting;
    own serialno.scope_setting;
    has_counters boolean;
    c serialno.sequence;
    upcoming numeric;
    hint text;
BEGIN
    IF NOT s.configurable THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot configure "%s": the series is not configurable', s.name),
            HINT = 'Define it with configurable = true.';
    END IF;
    tenant := serialno.spell_call(s, tenant, true);
    stem := s.name || CASE tenant WHEN '' THEN '' ELSE ':' || tenant END;
    INSERT INTO serialno.scope_setting AS t (series, scope) VALUES (s.name, tenant)
    ON CONFLICT ON CONSTRAINT scope_setting_pkey DO UPDATE SET counting = t.counting RETURNING t.* INTO old;
    has_counters := EXISTS (
        SELECT FROM serialno.sequence q
        WHERE CASE s.reset WHEN 'never' THEN q.key = stem ELSE strpos(substr(q.key, length(stem) + 2), ':') = 0 END
          AND q.key >= CASE s.reset WHEN 'never' THEN stem ELSE stem || ':0' END
          AND q.key <= CASE s.reset WHEN 'never' THEN stem ELSE stem || '::' END);
    -- Now that the series is locked, this also finds the routines that were compiled for it.
    d := serialno.locate(s.name, tenant, NULL, now(), NULL, false, false);
    BEGIN
        own := serialno.compiled_choice(s.digest, old, prefix, time_zone, year_starts, has_counters);
    EXCEPTION WHEN invalid_parameter_value THEN
        -- PostgreSQL's own refusal of a zone's name is the only one without a hint.
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        IF hint <> '' THEN
            RAISE;
        END IF;
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot configure "%s": the time zone is unknown', s.name), HINT = {{ zone_hint }};
    END;
    UPDATE serialno.scope_setting t
    SET (prefix, time_zone, year_starts, past_prefixes, counting) = (own.prefix, own.time_zone, own.year_starts, own.past_prefixes, has_counters)
    WHERE t.series = s.name AND t.scope = tenant;
    IF own.prefix IS DISTINCT FROM old.prefix THEN
        PERFORM serialno.catch_up_scope(s, own);
    END IF;
    IF next IS NULL THEN
        RETURN;
    END IF;

    k := (serialno.locate(s.name, tenant, NULL, now(), NULL, false, false)).k;
    LOOP
        c := serialno.find(k);
        c.step := coalesce(c.step, s.step);
        upcoming := coalesce(c.current_no::numeric + c.step, s.start);
        IF upcoming > {{ top("s") }} THEN
            upcoming := CASE WHEN s.cycle THEN s.start END;
        END IF;
        PERFORM serialno.compiled_next(s.digest, next, upcoming::bigint, c.step);
        EXIT WHEN next = upcoming;
        IF serialno.store(s, k, c.key IS NOT NULL, next - c.step) THEN
            INSERT INTO serialno.voided (key, first, last, reason) VALUES (k, upcoming, next - c.step, {{ passed_over }});
            EXIT;
        END IF;
    END LOOP;
    DELETE FROM serialno.stock t WHERE t.key = k;
END $$;
COMMENT ON FUNCTION serialno.configure IS
    'Sets a scope''s prefix, time zone, fiscal year or next number in a configurable series, leaving alone what is not passed.';

CREATE OR REPLACE VIEW serialno.settings AS
SELECT series, scope, prefix, time_zone, year_starts, past_prefixes FROM serialno.scope_setting
WHERE num_nonnulls(prefix, time_zone, year_starts) > 0;
COMMENT ON VIEW serialno.settings IS 'What each scope has chosen. It follows its series where a setting is null.';
