CREATE OR REPLACE FUNCTION serialno.attach(
    tbl          regclass,
    col          text,
    series       text,
    scope_column text     DEFAULT NULL,
    date_column  text     DEFAULT NULL,
    condition    text     DEFAULT NULL,
    at_commit    boolean  DEFAULT false
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_attach';
COMMENT ON FUNCTION serialno.attach(regclass, text, text, text, text, text, boolean) IS
    'Has a series fill a column where it is null or empty, after the highest number that it holds.';

-- It has two overloads, as serialno.define has.
CREATE OR REPLACE FUNCTION serialno.attach(
    tbl           regclass,
    col           varchar,
    series        text,
    scope_column  text     DEFAULT NULL,
    date_column   text     DEFAULT NULL,
    condition     text     DEFAULT NULL,
    at_commit     boolean  DEFAULT false,
    own_numbers   text     DEFAULT 'advance',
    chronological boolean  DEFAULT false,
    scope         text     DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_attach';
COMMENT ON FUNCTION serialno.attach(regclass, varchar, text, text, text, text, boolean, text, boolean, text) IS
    'The same, with own_numbers, chronological and scope.';

CREATE OR REPLACE FUNCTION serialno.detach(tbl regclass, col text, series text DEFAULT NULL) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_detach';
COMMENT ON FUNCTION serialno.detach IS 'Undoes serialno.attach, for one series or for all that fill the column.';

CREATE OR REPLACE FUNCTION serialno.backfill(tbl regclass, col text, order_by text, max_rows bigint DEFAULT NULL)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_backfill';
COMMENT ON FUNCTION serialno.backfill IS
    'Numbers the rows that are due and have no number, in the order of some columns. Returns how many.';

CREATE OR REPLACE FUNCTION serialno.fill_number() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_fill_number';
COMMENT ON FUNCTION serialno.fill_number IS 'Trigger: fills an attached column, and keeps its numbers as they are.';

CREATE OR REPLACE FUNCTION serialno.note_unnumbered() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_note_unnumbered';
COMMENT ON FUNCTION serialno.note_unnumbered IS 'Trigger: looks at a stored row that serialno.row_stored could not deal with.';

-- A connection that still has the library of 0.1.0 finds this symbol too, and there it gives false.
CREATE OR REPLACE FUNCTION serialno.row_stored(stem text, tid) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_warm';
COMMENT ON FUNCTION serialno.row_stored IS
    'The WHEN of a trigger: moves the counter up to the number of the row that has just been stored.';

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

CREATE OR REPLACE FUNCTION serialno.list_trigger_faults()
RETURNS TABLE (tbl oid, col text, series text, trigger text, fault text, on_table oid)
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_list_trigger_faults';
COMMENT ON FUNCTION serialno.list_trigger_faults IS 'The rows of the view serialno.trigger_faults.';

CREATE OR REPLACE VIEW serialno.trigger_faults AS
SELECT tbl::regclass, col, series, trigger, fault, on_table::regclass FROM serialno.list_trigger_faults();
COMMENT ON VIEW serialno.trigger_faults IS
    'Each trigger of an attached column that is missing, disabled or orphaned, on its table or on a child of that.';

CREATE OR REPLACE FUNCTION serialno.restore_triggers(enable boolean) RETURNS text[]
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_restore_triggers';
COMMENT ON FUNCTION serialno.restore_triggers IS 'The work of serialno.mend_triggers, which may leave disabled triggers alone.';

CREATE OR REPLACE FUNCTION serialno.mend_triggers() RETURNS SETOF text
LANGUAGE sql AS 'SELECT pg_catalog.unnest(serialno.restore_triggers(true))';
COMMENT ON FUNCTION serialno.mend_triggers IS
    'Creates and enables the triggers that the attached columns of the role''s tables lack, and returns those columns.';
