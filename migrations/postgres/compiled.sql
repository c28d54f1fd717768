{#
The routines that are compiled from the series, as one statement. Each finds its series by bisecting on the digest, and
does nothing for one that it does not know. A branch is planned only when it first runs.
#}
{% macro bisect(digest, branches) -%}
{% if branches | length > 1 -%}
{% set half = (branches | length) // 2 -%}
IF {{ digest }} < {{ branches[half].digest }} THEN
{{ bisect(digest, branches[:half]) }}
ELSE
{{ bisect(digest, branches[half:]) }}
END IF;
{%- elif branches -%}
IF {{ digest }} = {{ branches[0].digest }} THEN
    {{ branches[0].body }}
END IF;
{%- endif %}
{%- endmacro %}

DO $compile$
DECLARE
    callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;

CREATE OR REPLACE FUNCTION serialno.compiled(digest bigint, own serialno.scope_setting, scope text, day date, number bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
{{ bisect("digest", documents) }}
RETURN NULL;
END $$;
COMMENT ON FUNCTION serialno.compiled IS 'A number in the format of its series, or without a number the key of its counter.';

CREATE OR REPLACE FUNCTION serialno.compiled_choice(
    digest bigint, own serialno.scope_setting, prefix text, time_zone text, year_starts bigint, has_counters boolean
) RETURNS serialno.scope_setting
LANGUAGE plpgsql AS $$
DECLARE
    chosen serialno.scope_setting := own;
BEGIN
{{ bisect("digest", choices) }}
RETURN chosen;
END $$;
COMMENT ON FUNCTION serialno.compiled_choice IS 'The settings of a scope after a choice, unless its series refuses that.';

CREATE OR REPLACE FUNCTION serialno.compiled_next(digest bigint, next bigint, upcoming bigint, step bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
{{ bisect("digest", moves) }}
END $$;
COMMENT ON FUNCTION serialno.compiled_next IS 'Refuses a next number that a counter cannot go on with.';

CREATE OR REPLACE FUNCTION serialno.compiled_readers(digest bigint) RETURNS text[]
LANGUAGE plpgsql AS $$
BEGIN
{{ bisect("digest", readers) }}
RETURN '{}';
END $$;
COMMENT ON FUNCTION serialno.compiled_readers IS
    'For each attached column of a series with prefixes, a query for its keys and numbers, up to the scope that it is to read.';

{% if digests %}
UPDATE serialno.series s SET digest = compiled.digest FROM (VALUES {{ digests }}) compiled (name, digest)
WHERE s.name = compiled.name AND s.digest IS DISTINCT FROM compiled.digest;
{% endif %}
PERFORM serialno.mend_rights();
PERFORM set_config('search_path', callers_path, true);
END $compile$
