-- Sources name their columns, since a column's number changes in a restore. These triggers follow
-- renames and drops. They are not in C, so that a DROP works even where the library is missing.

CREATE OR REPLACE FUNCTION serialno.follow_rename() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    renamed record;
BEGIN
    -- The old name is not reported. It is the one that a source uses and its table no longer has.
    FOR renamed IN
        WITH RECURSIVE changed (tbl, new_name) AS (
            SELECT a.attrelid, a.attname::text
            FROM pg_event_trigger_ddl_commands() c
            JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.objid, c.objsubid)
            WHERE c.classid = 'pg_class'::regclass AND c.objsubid > 0
            UNION
            SELECT i.inhrelid, changed.new_name FROM changed JOIN pg_inherits i ON i.inhparent = changed.tbl
        )
        SELECT DISTINCT changed.tbl, old_name, changed.new_name
        FROM changed JOIN serialno.source s ON s.tbl::oid = changed.tbl,
             unnest(ARRAY[s.col, s.scope_column, s.date_column] || s.template_columns) AS old_name
        WHERE old_name IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = changed.tbl AND attname = old_name)
    LOOP
        UPDATE serialno.source s
        SET (col, scope_column, date_column, template_columns, condition) = (
            SELECT names[1], names[2], names[3], tested,
                   CASE WHEN tested = s.template_columns THEN s.condition ELSE format(s.template, VARIADIC tested) END
            FROM array_replace(ARRAY[s.col, s.scope_column, s.date_column], renamed.old_name, renamed.new_name) AS names,
                 array_replace(s.template_columns, renamed.old_name, renamed.new_name) AS tested)
        WHERE s.tbl::oid = renamed.tbl;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.follow_rename IS 'Event trigger: gives sources the new name of a column.';

CREATE OR REPLACE FUNCTION serialno.follow_drop() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hit record;
    leftover record;
BEGIN
    -- Sources that have lost their numbers come first: they no longer need their other columns.
    FOR hit IN
        SELECT s.series, s.col, s.trigger, d.objid, d.objsubid, d.object_identity,
               d.objsubid = 0 OR d.address_names[3] = s.col AS gone
        FROM pg_event_trigger_dropped_objects() d JOIN serialno.source s ON s.tbl::oid = d.objid
        WHERE d.classid = 'pg_class'::regclass
          AND (d.objsubid = 0 OR d.address_names[3] = ANY (ARRAY[s.col, s.scope_column, s.date_column] || s.template_columns))
        ORDER BY gone DESC
    LOOP
        DELETE FROM serialno.source s WHERE (s.series, s.tbl::oid, s.col) = (hit.series, hit.objid, hit.col);
        CONTINUE WHEN NOT FOUND;
        IF NOT hit.gone THEN
            RAISE dependent_objects_still_exist USING
                MESSAGE = format('cannot drop column %s because series "%s" reads it', hit.object_identity, hit.series),
                HINT = 'Call serialno.detach or serialno.drop_source first.';
        END IF;
        RAISE NOTICE 'series "%" loses its source in %', hit.series, hit.object_identity;
        FOR leftover IN
            WITH RECURSIVE family (tbl) AS (
                SELECT hit.objid UNION SELECT i.inhrelid FROM family JOIN pg_inherits i ON i.inhparent = family.tbl
            )
            SELECT name, tbl FROM family, serialno.triggers_on(tbl) WHERE argument = hit.trigger
        LOOP
            EXECUTE format('DROP TRIGGER %I ON %s', leftover.name, leftover.tbl::regclass);
        END LOOP;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.follow_drop IS
    'Event trigger: removes a source with its table or column, and keeps the other columns that it reads.';
