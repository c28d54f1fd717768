{# Who may call what. #}
{% from "postgres/routines/macros.sql" import is_ours %}

CREATE OR REPLACE FUNCTION serialno.rights()
RETURNS TABLE (level text, privileges text, object text, owner oid, acl aclitem[], kind "char", namespace oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'usage', 'USAGE', 'SCHEMA serialno', nspowner, nspacl, 'n'::"char", 0::oid FROM pg_namespace WHERE nspname = 'serialno'
    UNION ALL
    SELECT CASE
               WHEN p.pronamespace <> 'serialno'::regnamespace THEN 'usage'
               WHEN p.proname IN ('take_one', 'take_many', 'take_number', 'take_serial', 'take_serials', 'peek', 'key',
                                  'find_key', 'configure', 'preview', 'find_preview') THEN 'usage'
               WHEN p.proname IN ('advance', 'forget_series', 'define', 'attach', 'grant_usage', 'grant_admin', 'revoke_rights',
                                  'lock_series', 'share_series', 'rights', 'given', 'rights_to_mend') THEN 'admin'
               ELSE 'owner'
           END,
           'EXECUTE', 'FUNCTION ' || p.oid::regprocedure, p.proowner, coalesce(p.proacl, acldefault('f', p.proowner)), 'f', p.pronamespace
    FROM pg_proc p WHERE {{ is_ours("p") }}
    UNION ALL
    SELECT CASE WHEN c.relname IN ('counters', 'settings') THEN 'usage' ELSE 'admin' END,
           CASE
               WHEN c.relkind = 'v' OR c.relname IN ('history', 'series', 'source', 'lane', 'rights_given') THEN 'SELECT'
               ELSE 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE'
           END,
           'TABLE ' || c.oid::regclass, c.relowner, c.relacl, 'r', c.relnamespace
    FROM pg_class c WHERE c.relnamespace = 'serialno'::regnamespace AND c.relkind IN ('r', 'v')
$$;
COMMENT ON FUNCTION serialno.rights IS 'Each object of serialno, and the level of rights that it belongs to.';

CREATE OR REPLACE FUNCTION serialno.given() RETURNS TABLE (grantee oid, level text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT acl.grantee, a.attname::text FROM pg_attribute a, aclexplode(a.attacl) acl
    WHERE a.attrelid = 'serialno.rights_given'::regclass AND acl.privilege_type = 'REFERENCES'
$$;
COMMENT ON FUNCTION serialno.given IS 'The levels of rights that each role was given.';

-- Rights that were granted by hand to other roles, such as one for backups, stay.
CREATE OR REPLACE FUNCTION serialno.rights_to_mend() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH item AS MATERIALIZED (
        SELECT r.*, n.nspowner AS keeper FROM serialno.rights() r, pg_namespace n WHERE n.nspname = 'serialno'
    ), held AS (
        SELECT DISTINCT item.object, acl.grantee FROM item, aclexplode(item.acl) acl WHERE acl.grantee NOT IN (item.owner, item.keeper)
    ), due AS (
        SELECT item.object, given.grantee, item.privileges FROM item JOIN serialno.given() given USING (level)
        WHERE given.grantee <> item.keeper
    ), unwanted AS (
        SELECT object, grantee FROM held JOIN item USING (object) LEFT JOIN due USING (object, grantee)
        WHERE due.privileges IS NULL AND (grantee = 0 OR grantee IN (
            SELECT acl.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) acl
            WHERE d.defaclobjtype = item.kind AND d.defaclnamespace IN (0, item.namespace)))
    ), step (rank, statement, grantee) AS (
        SELECT 1, format('ALTER %s OWNER TO ', object), keeper FROM item WHERE owner <> keeper
        UNION ALL
        SELECT 2, format('REVOKE ALL ON %s FROM ', object), grantee FROM unwanted
        UNION ALL
        -- A REVOKE on a table also takes the rights on its columns.
        SELECT 3, format('GRANT REFERENCES (%I) ON %s TO ', level, object), grantee FROM unwanted JOIN serialno.given() USING (grantee)
        WHERE object = 'TABLE serialno.rights_given'
        UNION ALL
        SELECT 3, format('GRANT %s ON %s TO ', privileges, object), grantee FROM due
        WHERE (object, grantee) NOT IN (TABLE held)
    )
    SELECT statement || CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM step ORDER BY rank, 1
$$;
COMMENT ON FUNCTION serialno.rights_to_mend IS
    'The statements that give each role its level, and take back what PUBLIC and default privileges have got.';

CREATE OR REPLACE FUNCTION serialno.mend_rights() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    FOREACH statement IN ARRAY ARRAY(SELECT serialno.rights_to_mend()) LOOP
        EXECUTE statement;
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.mend_rights IS 'Runs the statements of rights_to_mend.';

CREATE OR REPLACE FUNCTION serialno.change_rights(statement text, role name, levels text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    item record;
BEGIN
    IF role IS NULL OR role <> 'public' AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role "%s" does not exist', role),
            HINT = 'Create the role first, and spell it as pg_roles does.';
    ELSIF role = current_user THEN
        IF statement LIKE 'GRANT%' THEN
            RETURN;
        END IF;
        RAISE invalid_parameter_value USING
            MESSAGE = format('the rights of "%s" cannot change', role),
            HINT = 'The owner of the schema serialno always has all of them.';
    END IF;
    FOR item IN
        SELECT privileges, object FROM serialno.rights() WHERE level = ANY (levels)
        UNION ALL
        SELECT format('REFERENCES (%I)', level), 'serialno.rights_given' FROM unnest(levels) level
    LOOP
        EXECUTE format(statement, item.privileges, item.object, role);
    END LOOP;
END $$;
COMMENT ON FUNCTION serialno.change_rights IS 'Runs a GRANT or REVOKE on each object of these levels.';

CREATE OR REPLACE FUNCTION serialno.grant_usage(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('GRANT %s ON %s TO %I', role, '{usage}') $$;
COMMENT ON FUNCTION serialno.grant_usage IS 'Lets a role take numbers and look at counters.';

CREATE OR REPLACE FUNCTION serialno.grant_admin(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('GRANT %s ON %s TO %I', role, '{usage,admin}') $$;
COMMENT ON FUNCTION serialno.grant_admin IS 'Lets a role also move counters, grant these rights, and dump the tables.';

CREATE OR REPLACE FUNCTION serialno.revoke_rights(role name) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$ SELECT serialno.change_rights('REVOKE %s ON %s FROM %I', role, '{usage,admin}') $$;
COMMENT ON FUNCTION serialno.revoke_rights IS 'Takes back all rights on serialno that a role was granted.';

CREATE OR REPLACE FUNCTION serialno.uninstall() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
BEGIN
    -- Without CASCADE, so that a column's default which calls one of them is named and not silently lost.
    EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(p.oid::regprocedure::text, ', ') FROM pg_proc p
             WHERE {{ is_ours("p") }} AND p.pronamespace <> 'serialno'::regnamespace);
    DROP SCHEMA IF EXISTS serialno_triggers, serialno CASCADE;
END $$;
COMMENT ON FUNCTION serialno.uninstall IS 'Removes serialno with its counters and triggers. The numbers in your tables stay.';
