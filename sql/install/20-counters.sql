CREATE OR REPLACE FUNCTION serialno.peek(key text) RETURNS bigint
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'serialno_peek';
COMMENT ON FUNCTION serialno.peek IS
    'A number above which a counter has issued nothing in its current lap, or null if there is no such counter. It takes nothing and waits for nobody.';

CREATE OR REPLACE FUNCTION serialno.warm(key text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_warm';
COMMENT ON FUNCTION serialno.warm IS 'Reserves numbers ahead for a counter in concurrent or redis mode, and takes none.';

CREATE OR REPLACE FUNCTION serialno.list_counters()
RETURNS TABLE (key text, series text, scope text, period text, mode text, last bigint, remaining bigint)
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_list_counters';
COMMENT ON FUNCTION serialno.list_counters IS 'The rows of the view serialno.counters.';

CREATE OR REPLACE VIEW serialno.counters AS SELECT * FROM serialno.list_counters();
COMMENT ON VIEW serialno.counters IS
    'Every counter at its newest value, with how many numbers remain before it wraps or is used up.';

CREATE OR REPLACE FUNCTION serialno.advance(key text, last bigint) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_advance';
COMMENT ON FUNCTION serialno.advance IS 'Makes a counter''s next number higher than last. It never moves a counter back.';

CREATE OR REPLACE FUNCTION serialno.skip(n bigint) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_skip_all';
COMMENT ON FUNCTION serialno.skip(bigint) IS 'Moves every counter as n calls would, such as after a failover that lost commits.';

CREATE OR REPLACE FUNCTION serialno.skip(n bigint, series text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_skip';
COMMENT ON FUNCTION serialno.skip(bigint, text) IS 'Moves every counter of a series as n calls would.';

CREATE OR REPLACE FUNCTION serialno.restart(key text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_restart';
COMMENT ON FUNCTION serialno.restart IS 'Sets a counter back to its start. Its numbers will be issued again.';

CREATE OR REPLACE FUNCTION serialno.forget(key text) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_forget';
COMMENT ON FUNCTION serialno.forget IS
    'Deletes a counter, and returns whether there was one. Its numbers will be issued again, except those that its sources hold.';
