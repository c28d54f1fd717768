{#- Gives it all to serialno's owner. A WHEN clause runs its function with the writer's rights, and a new
    partition gets its triggers with its creator's, so those functions are PUBLIC's. Nobody may use
    their schema, and so nobody can name them. -#}
DO $$
DECLARE
  keeper regrole := (SELECT nspowner FROM pg_catalog.pg_namespace WHERE nspname = 'serialno');
  item record;
BEGIN
  EXECUTE pg_catalog.format('ALTER SCHEMA serialno_triggers OWNER TO %s; ALTER TABLE serialno_triggers.queue OWNER TO %1$s', keeper);
  FOR item IN
    SELECT DISTINCT grantee FROM pg_catalog.pg_namespace, pg_catalog.aclexplode(nspacl)
    WHERE nspname = 'serialno_triggers' AND grantee <> nspowner
  LOOP
    EXECUTE 'REVOKE ALL ON SCHEMA serialno_triggers FROM ' || CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END;
  END LOOP;
  FOR item IN
    SELECT oid::regprocedure AS name, prosecdef AND proname <> 'number_queue' AS is_public FROM pg_catalog.pg_proc
    WHERE pronamespace = 'serialno_triggers'::regnamespace
      AND (proowner <> keeper OR pg_catalog.has_function_privilege('public', oid, 'EXECUTE') <> (prosecdef AND proname <> 'number_queue'))
  LOOP
    EXECUTE pg_catalog.format('ALTER FUNCTION %s OWNER TO %s; ' || CASE WHEN item.is_public
      THEN 'GRANT EXECUTE ON FUNCTION %1$s TO PUBLIC' ELSE 'REVOKE ALL ON FUNCTION %1$s FROM PUBLIC' END, item.name, keeper);
  END LOOP;
END
$$
