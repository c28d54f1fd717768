-- Rights go by an object's name, so that every overload of a function has the same.
CREATE OR REPLACE FUNCTION serialno.rights()
RETURNS TABLE (level text, privileges text, object text, catalog oid, id oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH member AS (
        SELECT d.classid, d.objid
        FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'serialno'
    )
    SELECT 'usage', 'USAGE', 'SCHEMA serialno', 'pg_namespace'::regclass::oid, 'serialno'::regnamespace::oid
    UNION ALL
    SELECT CASE
               -- Whoever writes a row of an attached table calls it.
               WHEN p.proname = 'row_stored' THEN 'everyone'
               WHEN p.proname LIKE 'next\_%' OR p.proname IN ('peek', 'key', 'warm', 'list_counters') THEN 'usage'
               WHEN p.proname IN ('configure', 'preview') THEN 'usage'
               -- Creating a partition of an attached table copies its triggers, which takes this right.
               WHEN p.proname IN ('fill_number', 'note_unnumbered', 'number_at_commit') THEN 'usage'
               WHEN p.proname IN ('triggers_on', 'adopt_child')
                    OR p.prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) THEN 'superuser'
               ELSE 'admin'
           END,
           'EXECUTE', 'FUNCTION ' || p.oid::regprocedure, member.*
    FROM member JOIN pg_proc p ON member.classid = 'pg_proc'::regclass AND p.oid = member.objid
    UNION ALL
    SELECT CASE WHEN c.relname IN ('counters', 'settings') THEN 'usage' WHEN c.relname = 'redis' THEN 'superuser' ELSE 'admin' END,
           CASE
               WHEN c.relkind = 'v' THEN 'SELECT'
               WHEN c.relname = 'sequence' THEN 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE'
               WHEN c.relname = 'scope_setting' THEN 'SELECT, INSERT, UPDATE'
               WHEN c.relname = 'latest_day' THEN 'SELECT, INSERT, UPDATE'
               ELSE 'SELECT, INSERT'
           END,
           'TABLE ' || c.oid::regclass, member.*
    FROM member JOIN pg_class c ON member.classid = 'pg_class'::regclass AND c.oid = member.objid
    WHERE c.relkind IN ('r', 'v')
$$;
COMMENT ON FUNCTION serialno.rights IS 'Each object of the extension, and the level of rights that it belongs to.';

CREATE OR REPLACE FUNCTION serialno.change_rights(statement text, role name, levels text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    item record;
BEGIN
    IF role IS NULL OR role <> 'public' AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role "%s" does not exist', role),
            HINT = 'Create the role first, and spell it as pg_roles does.';
    ELSIF role = 'pg_database_owner' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'the rights of "pg_database_owner" cannot change',
            HINT = 'The database''s owner is always an admin.';
    END IF;
    FOR item IN SELECT * FROM serialno.rights() WHERE level = ANY (levels) LOOP
        EXECUTE format(statement, item.privileges, item.object, role);
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.change_rights IS 'Runs a GRANT or REVOKE on each object of these levels, with the caller''s own rights.';

CREATE OR REPLACE FUNCTION serialno.grant_usage(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('GRANT %s ON %s TO %I', role, '{usage}') $$;
COMMENT ON FUNCTION serialno.grant_usage IS 'Lets a role take numbers and look at counters.';

CREATE OR REPLACE FUNCTION serialno.grant_admin(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('GRANT %s ON %s TO %I', role, '{usage,admin}') $$;
COMMENT ON FUNCTION serialno.grant_admin IS
    'Lets a role also define series, move counters, grant these rights, and dump and restore the tables.';

CREATE OR REPLACE FUNCTION serialno.revoke_granted(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('REVOKE %s ON %s FROM %I', role, '{usage,admin}') $$;
COMMENT ON FUNCTION serialno.revoke_granted IS 'The part of revoke_rights that undoes grant_usage and grant_admin.';

-- Only its grantor can revoke a right, and after a restore by the database's owner, that is the owner.
CREATE OR REPLACE FUNCTION serialno.revoke_rights(role name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller text := current_setting('role');
BEGIN
    IF pg_has_role('pg_database_owner', 'USAGE') THEN
        PERFORM set_config('role', 'pg_database_owner', true);
        PERFORM serialno.change_rights('REVOKE %s ON %s FROM %I', role, '{usage,admin}');
        PERFORM set_config('role', caller, true);
    END IF;
    PERFORM serialno.revoke_granted(role);
END $$;
COMMENT ON FUNCTION serialno.revoke_rights IS 'Takes back all rights on serialno that a role was granted.';

-- The database's owner may pass its rights on, or it could not restore a dump's GRANT statements.
DO $$
DECLARE
    item record;
    grantee text;
BEGIN
    -- In an upgrade, these are the new objects.
    FOR item IN
        SELECT * FROM serialno.rights()
        WHERE (catalog, id) NOT IN (SELECT classoid, objoid FROM pg_init_privs)
    LOOP
        -- Default privileges may have granted something to any role.
        FOR grantee IN
            SELECT 'PUBLIC'
            UNION
            SELECT acl.grantee::regrole::text
            FROM pg_default_acl, aclexplode(defaclacl) AS acl
            WHERE defaclrole = quote_ident(current_user)::regrole AND acl.grantee NOT IN (0, defaclrole)
        LOOP
            EXECUTE format('REVOKE ALL ON %s FROM %s', item.object, grantee);
        END LOOP;
        IF item.level = 'everyone' THEN
            EXECUTE format('GRANT %s ON %s TO PUBLIC', item.privileges, item.object);
        ELSIF item.level <> 'superuser' THEN
            EXECUTE format('GRANT %s ON %s TO pg_database_owner WITH GRANT OPTION', item.privileges, item.object);
        END IF;
    END LOOP;
END $$;
