CREATE OR REPLACE FUNCTION serialno.attach(
    tbl          regclass,
    col          text,
    series       text,
    scope_column text    DEFAULT NULL,
    date_column  text    DEFAULT NULL,
    condition    text    DEFAULT NULL,
    at_commit    boolean DEFAULT false
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_attach';
COMMENT ON FUNCTION serialno.attach IS
    'Has a series fill a column where it is null or empty, after the highest number that it holds.';

CREATE OR REPLACE FUNCTION serialno.detach(tbl regclass, col text, series text DEFAULT NULL) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_detach';
COMMENT ON FUNCTION serialno.detach IS 'Undoes serialno.attach, for one series or for all that fill the column.';

CREATE OR REPLACE FUNCTION serialno.fill_number() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_fill_number';
COMMENT ON FUNCTION serialno.fill_number IS 'Trigger: fills an attached column, and keeps its numbers as they are.';

CREATE OR REPLACE FUNCTION serialno.note_unnumbered() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_note_unnumbered';
COMMENT ON FUNCTION serialno.note_unnumbered IS 'Trigger: notes a row that is to be numbered at commit.';

CREATE OR REPLACE FUNCTION serialno.number_at_commit() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_number_at_commit';
COMMENT ON FUNCTION serialno.number_at_commit IS 'Trigger: numbers the noted rows, taking their counters in key order.';

CREATE OR REPLACE FUNCTION serialno.triggers_on(tbl oid) RETURNS TABLE (name text, function text, argument text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT t.tgname::text, p.proname::text,
           convert_from(substring(t.tgargs FOR greatest(length(t.tgargs) - 1, 0)), getdatabaseencoding())
    FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
    WHERE t.tgrelid = tbl AND t.tgparentid = 0 AND p.pronamespace = 'serialno'::regnamespace
      AND p.proname IN ('fill_number', 'note_unnumbered', 'number_at_commit')
$$;
COMMENT ON FUNCTION serialno.triggers_on IS 'The triggers that serialno.attach has put on a table.';
