CREATE FUNCTION serialno.adopt_child(child oid) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_adopt_child';
COMMENT ON FUNCTION serialno.adopt_child IS
    'Gives a new child of an attached table its triggers, and moves counters past its rows.';

CREATE FUNCTION serialno.follow_child() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link record;
    -- The links that earlier commands of this transaction have made, and that need no second look.
    seen text := coalesce(current_setting('serialno_children.seen', true), '');
BEGIN
    -- A dump brings its own triggers and counters.
    IF NOT current_setting('check_function_bodies')::boolean AND NOT current_setting('row_security')::boolean THEN
        RETURN;
    END IF;
    FOR link IN
        WITH RECURSIVE ancestry (child, mark, ancestor) AS (
            SELECT i.inhrelid, format(' %s/%s/%s ', i.inhrelid, i.xmin, i.cmin), i.inhparent
            FROM pg_event_trigger_ddl_commands() c JOIN pg_inherits i ON c.objid IN (i.inhrelid, i.inhparent)
            WHERE c.classid = 'pg_class'::regclass AND age(i.xmin) <= 0
            UNION
            SELECT child, mark, i.inhparent FROM ancestry JOIN pg_inherits i ON i.inhrelid = ancestor
        )
        SELECT DISTINCT child, mark
        FROM ancestry JOIN pg_class c ON c.oid = child
        JOIN serialno.source s ON s.tbl::oid = ancestor AND s.trigger IS NOT NULL
        WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
          -- A new partition gets its parent's triggers by itself, and has no rows.
          AND NOT (c.relispartition AND (TG_TAG = 'CREATE TABLE' OR c.relkind = 'r' AND pg_relation_size(c.oid) = 0))
          AND strpos(seen, mark) = 0
    LOOP
        seen := set_config('serialno_children.seen', seen || link.mark, true);
        PERFORM serialno.adopt_child(link.child);
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.follow_child IS 'Event trigger: extends attachments to a table that becomes the child of theirs.';

CREATE EVENT TRIGGER serialno_follow_child ON ddl_command_end WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE')
EXECUTE FUNCTION serialno.follow_child();

-- It is in C, since only there can a trigger see a command before that has dropped the trigger itself.
CREATE FUNCTION serialno.guard_schema() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_guard_schema';
COMMENT ON FUNCTION serialno.guard_schema IS
    'Event trigger: refuses to drop the extension with its schema while tables elsewhere use it.';

CREATE EVENT TRIGGER serialno_guard_schema ON ddl_command_start WHEN TAG IN ('DROP SCHEMA')
EXECUTE FUNCTION serialno.guard_schema();
ALTER EVENT TRIGGER serialno_guard_schema ENABLE ALWAYS;
