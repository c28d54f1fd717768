\echo Use "ALTER EXTENSION serialno UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

\ir ../install/53-record-tables.sql

-- Counters catch up with the attached tables while nobody writes those. Each attempt to lock gives
-- up long before a waiting writer would look for a deadlock.
DO $$
DECLARE
    patience text := current_setting('lock_timeout');
    item text;
BEGIN
    PERFORM set_config('lock_timeout', '100ms', true);
    LOOP
        BEGIN
            FOR item IN SELECT DISTINCT tbl::text FROM serialno.sources WHERE attached LOOP
                EXECUTE format('LOCK %s IN SHARE ROW EXCLUSIVE MODE', item);
            END LOOP;
            FOR item IN SELECT DISTINCT s.series FROM serialno.sources s WHERE attached
                        AND NOT EXISTS (SELECT FROM serialno.series WHERE name = s.series AND cycle)
            LOOP
                BEGIN
                    PERFORM serialno.sync(item);
                EXCEPTION
                    WHEN lock_not_available OR deadlock_detected THEN RAISE;
                    WHEN OTHERS THEN RAISE WARNING 'series "%" has not caught up with its sources: %', item, SQLERRM
                        USING HINT = 'Put that right, and call serialno.sync.';
                END;
            END LOOP;
            LOCK serialno.series, serialno.source;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF patience <> '0' AND clock_timestamp() > statement_timestamp() + patience::interval THEN
                RAISE;
            END IF;
        END;
        PERFORM pg_sleep(0.1);
    END LOOP;
    PERFORM set_config('lock_timeout', patience, true);
END $$;

-- A function whose result changes steps aside until its successor has been given its rights.
CREATE SCHEMA serialno_replaced;
ALTER FUNCTION serialno.rights SET SCHEMA serialno_replaced;
ALTER FUNCTION serialno.audit SET SCHEMA serialno_replaced;
ALTER FUNCTION serialno.forget SET SCHEMA serialno_replaced;

ALTER TABLE serialno.series
    ADD configurable boolean NOT NULL DEFAULT false,
    ADD prefix text NOT NULL DEFAULT '';

ALTER TABLE serialno.source
    ADD own_numbers text NOT NULL DEFAULT 'advance' CHECK (own_numbers IN ('advance', 'refuse')),
    ADD chronological boolean NOT NULL DEFAULT false,
    ADD scope text COLLATE "C",
    ADD copies boolean NOT NULL DEFAULT false;
CREATE INDEX source_by_table ON serialno.source (tbl);

\ir ../install/20-counters.sql
\ir ../install/30-series.sql
\ir ../install/52-sources.sql
\ir ../install/54-attach.sql
\ir ../install/56-schema-changes.sql
\ir ../install/58-families.sql
\ir ../install/60-setting-table.sql
\ir ../install/62-settings.sql

CREATE TABLE serialno_replaced.object AS SELECT classoid, objoid FROM pg_init_privs;
\ir ../install/90-rights.sql

-- A new object goes to whoever held a function of its name, or else its level of rights.
DO $$
DECLARE
    item record;
    holder record;
    initial aclitem[];
BEGIN
    FOR item IN
        SELECT r.*, coalesce(
            (SELECT old.proacl FROM pg_proc old JOIN pg_proc new USING (proname)
             WHERE old.pronamespace IN ('serialno'::regnamespace, 'serialno_replaced'::regnamespace)
               AND (old.tableoid, old.oid) IN (TABLE serialno_replaced.object)
               AND (new.tableoid, new.oid) = (r.catalog, r.id)
             ORDER BY old.pronargs LIMIT 1),
            (SELECT proacl FROM pg_proc WHERE oid = CASE r.level
                WHEN 'usage' THEN 'serialno.warm(text)'::regprocedure
                WHEN 'admin' THEN 'serialno.grant_admin(name)'::regprocedure END)) AS model
        FROM serialno.rights() r
        WHERE (r.catalog, r.id) NOT IN (TABLE serialno_replaced.object)
    LOOP
        initial := (SELECT initprivs FROM pg_init_privs WHERE (classoid, objoid) = (item.catalog, item.id));
        FOR holder IN SELECT * FROM aclexplode(item.model) WHERE grantee <> grantor LOOP
            EXECUTE format('GRANT %s ON %s TO %s %s', item.privileges, item.object,
                CASE holder.grantee WHEN 0 THEN 'PUBLIC' ELSE holder.grantee::regrole::text END,
                CASE WHEN holder.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;
        -- What a script grants counts as part of the extension, and dumps would leave it out.
        UPDATE pg_init_privs SET initprivs = initial WHERE (classoid, objoid) = (item.catalog, item.id);
        DELETE FROM pg_shdepend
        WHERE (classid, objid, deptype) = (item.catalog, item.id, 'i')
          AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND refobjid NOT IN (SELECT grantee FROM aclexplode(initial));
    END LOOP;
END $$;

DO $$
DECLARE
    replaced regprocedure;
BEGIN
    FOR replaced IN SELECT oid FROM pg_proc WHERE pronamespace = 'serialno_replaced'::regnamespace LOOP
        EXECUTE format('DROP FUNCTION %s', replaced);
    END LOOP;
END $$;
DROP TABLE serialno_replaced.object;
DROP SCHEMA serialno_replaced;

SELECT serialno.restore_triggers(enable => false);
