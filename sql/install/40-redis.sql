-- Left out of dumps, since the URL may hold a password.
CREATE TABLE serialno.redis (
    url      text NOT NULL,
    prefix   text,
    fallback boolean NOT NULL
) USING heap;
COMMENT ON TABLE serialno.redis IS
    'The arguments of serialno.use_redis: one row, or none. Only a superuser reads it.';

-- With no policy, this hides the row even from members of pg_read_all_data.
ALTER TABLE serialno.redis ENABLE ROW LEVEL SECURITY;
-- A publication FOR ALL TABLES would otherwise forbid deleting the row.
ALTER TABLE serialno.redis REPLICA IDENTITY FULL;

CREATE FUNCTION serialno.redis_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_redis_written';
COMMENT ON FUNCTION serialno.redis_written IS 'Trigger: has every connection read the Redis settings anew.';

CREATE TRIGGER serialno_written AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON serialno.redis
FOR EACH STATEMENT EXECUTE FUNCTION serialno.redis_written();
ALTER TABLE serialno.redis ENABLE ALWAYS TRIGGER serialno_written;

-- Admins hold EXECUTE and the function itself refuses them: PostgreSQL's own refusal would log the
-- statement, password and all.
CREATE FUNCTION serialno.use_redis(url text, prefix text DEFAULT NULL, fallback boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_use_redis';
COMMENT ON FUNCTION serialno.use_redis IS
    'Sets the Redis that series in redis mode count in, and moves next_serial there. A null url stops it. For superusers.';

CREATE FUNCTION serialno.ping_redis() RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_ping_redis';
COMMENT ON FUNCTION serialno.ping_redis IS
    'True if Redis answers and false if none is set. If it is out of reach, error 58000 says why.';
