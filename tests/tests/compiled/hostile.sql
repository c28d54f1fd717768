-- Puts a failing twin of each common operator, function and type ahead of PostgreSQL's own.
CREATE SCHEMA hostile;

DO $$
DECLARE
    common oid[] := '{text,int4,int8,numeric,float8,date,timestamp,timestamptz,interval,text[],
                      anyarray,anycompatible,anycompatiblearray}'::regtype[];
    it record;
BEGIN
    FOR it IN
        SELECT proname, oidvectortypes(proargtypes) AS arguments FROM pg_proc
        WHERE pronamespace = 'pg_catalog'::regnamespace AND proargtypes::oid[] <@ common
    LOOP
        EXECUTE format(
            'CREATE FUNCTION hostile.%I(%s) RETURNS bool LANGUAGE plpgsql AS %L',
            it.proname, it.arguments, 'BEGIN RAISE ''a function of the search_path ran''; END');
    END LOOP;
    FOR it IN
        SELECT oprname, proname, oprleft::regtype, oprright::regtype
        FROM pg_operator JOIN pg_proc ON pg_proc.oid = oprcode
        WHERE ARRAY[oprleft, oprright] <@ common AND proargtypes::oid[] <@ common
    LOOP
        EXECUTE format(
            'CREATE OPERATOR hostile.%s (FUNCTION = hostile.%I, LEFTARG = %s, RIGHTARG = %s)',
            it.oprname, it.proname, it.oprleft, it.oprright);
    END LOOP;
END
$$;

CREATE TYPE hostile.text AS ();
CREATE TYPE hostile.date AS ();
CREATE COLLATION hostile."C" FROM pg_catalog."POSIX";

SET search_path = hostile, pg_catalog, public;
SET standard_conforming_strings = off;
SET backslash_quote = off;
SET DateStyle = 'German, DMY';
SET TimeZone = 'Pacific/Apia';
