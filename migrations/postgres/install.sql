{#
All routines, views and triggers that do not depend on the series, as one statement. It is atomic, can run twice, and
means the same under any search_path, which only says where a first install puts the next_* functions.
#}
{% from "postgres/routines/macros.sql" import is_ours %}
DO $install$
DECLARE
    callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
    home pg_catalog.text := pg_catalog.quote_ident(pg_catalog.current_schema());
    foreign_routine pg_catalog.text;
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;
home := coalesce((SELECT min(p.pronamespace::regnamespace::text) FROM pg_proc p WHERE p.proname = 'next_sequence' AND {{ is_ours("p") }}), home);
SELECT p.oid::regprocedure INTO foreign_routine FROM pg_proc p
WHERE p.proname IN ('next_sequence', 'next_sequences', 'next_serial', 'next_serials', 'next_number')
  AND p.pronamespace = home::regnamespace AND NOT {{ is_ours("p") }};
IF home IS NULL THEN
    RAISE invalid_schema_name USING
        MESSAGE = 'the search_path names no schema to put next_sequence in',
        HINT = 'Create a schema that the role may use, and put it in the search_path.';
ELSIF FOUND THEN
    RAISE duplicate_function USING
        MESSAGE = format('function %s is not serialno''s, and is in its way', foreign_routine),
        HINT = 'Move its counters to serialno.sequence and drop it in one transaction with the install, or rename it.';
END IF;

{% for part in ["errors", "series", "rows", "lanes", "plain", "take", "columns", "documents", "settings", "calls", "rights"] %}
{% include "postgres/routines/" ~ part ~ ".sql" %}
{% endfor %}

CREATE OR REPLACE FUNCTION serialno.skip_recorded() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE WHEN NOT EXISTS (SELECT FROM serialno.history h WHERE h.version = NEW.version) THEN NEW END;
END $$;
COMMENT ON FUNCTION serialno.skip_recorded IS 'Trigger: lets a restore or a subscription bring a migration that is recorded already.';
CREATE OR REPLACE TRIGGER serialno_recorded BEFORE INSERT ON serialno.history FOR EACH ROW EXECUTE FUNCTION serialno.skip_recorded();
ALTER TABLE serialno.history ENABLE ALWAYS TRIGGER serialno_recorded;

CREATE OR REPLACE FUNCTION serialno.version() RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT '{{ version }}' /* {{ hash }} */ $$;
COMMENT ON FUNCTION serialno.version IS 'The release of serialno that installed the routines.';

PERFORM serialno.mend_rights();
PERFORM set_config('search_path', callers_path, true);
END $install$
