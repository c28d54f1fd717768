CREATE OR REPLACE FUNCTION serialno.configure(
    series      text,
    scope       anycompatible,
    prefix      text   DEFAULT NULL,
    time_zone   text   DEFAULT NULL,
    year_starts bigint DEFAULT NULL,
    next        bigint DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_configure';
COMMENT ON FUNCTION serialno.configure IS
    'Sets the prefix, time zone, fiscal year or next number of one scope of a configurable series, leaving alone what is not passed.';

-- It has the overloads of serialno.key.
DO $$
DECLARE
    arguments text;
BEGIN
    FOR arguments IN
        SELECT pg_get_function_arguments(oid) FROM pg_proc
        WHERE pronamespace = 'serialno'::regnamespace AND proname = 'key'
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION serialno.preview(%s) RETURNS text LANGUAGE c AS %L, %L',
            arguments, 'MODULE_PATHNAME', 'serialno_preview');
        EXECUTE format('COMMENT ON FUNCTION serialno.preview(%s) IS %L',
            arguments, 'What next_number would give now. It takes nothing and waits for nobody.');
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION serialno.settings_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_settings_written';
COMMENT ON FUNCTION serialno.settings_written IS 'Trigger: has every connection read the settings of its scope anew.';

-- It is for each row, since a subscription fires no statement trigger.
CREATE OR REPLACE TRIGGER serialno_written AFTER INSERT OR UPDATE OR DELETE ON serialno.scope_setting
FOR EACH ROW EXECUTE FUNCTION serialno.settings_written();
ALTER TABLE serialno.scope_setting ENABLE ALWAYS TRIGGER serialno_written;
