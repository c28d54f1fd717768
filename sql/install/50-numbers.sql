CREATE FUNCTION @extschema@.next_sequence(key text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_next_sequence';
COMMENT ON FUNCTION @extschema@.next_sequence(text) IS
    'The next number of a counter. A key that no series governs starts at 1, wraps past 999999 and is gapless.';

CREATE FUNCTION @extschema@.next_sequences(key text, n bigint) RETURNS SETOF bigint
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'serialno_next_sequences';
COMMENT ON FUNCTION @extschema@.next_sequences(text, bigint) IS
    'The next n numbers of a counter, up to 10 million, for the price of one.';

-- Each type of date has an overload of its own and no default. An untyped '2027-01-01' then stays
-- text, where it would otherwise become a timestamptz in the connection's zone and could change year.
DO $$
DECLARE
    item record;
BEGIN
    FOR item IN
        WITH date_type (type) AS (
            VALUES ('text'), ('date'), ('timestamp'), ('timestamptz')
        ), ym_type AS (
            TABLE date_type UNION ALL VALUES ('integer'), ('bigint'), ('numeric')
        ), document (arguments) AS (
            VALUES ('series text'), ('series text, scope anycompatible')
            UNION ALL
            SELECT 'series text, scope anycompatible, at ' || type FROM date_type
        )
        SELECT 'next_serial' AS name, 'module anycompatible, ym ' || type AS arguments, 'bigint' AS returns,
               'The next number of a module in a month: the counter next_serial:<module>:<yyyymm>.' AS comment
        FROM ym_type
        UNION ALL
        SELECT 'next_serials', 'module anycompatible, ym ' || type || ', n bigint', 'SETOF bigint ROWS 100',
               'The next n numbers of a module in a month, for the price of one.'
        FROM ym_type
        UNION ALL
        SELECT 'next_number', arguments, 'text',
               'The next number of a series, in its format, for a scope ('''' is none) and a document''s date (by default now).'
        FROM document
        UNION ALL
        SELECT 'key', arguments, 'text STABLE', 'The key of the counter that next_number would take from.'
        FROM document
    LOOP
        DECLARE
            signature text := pg_catalog.format('%s.%I(%s)',
                CASE item.name WHEN 'key' THEN 'serialno' ELSE (
                    SELECT extnamespace::pg_catalog.regnamespace::pg_catalog.text
                    FROM pg_catalog.pg_extension WHERE extname = 'serialno') END,
                item.name, item.arguments);
        BEGIN
            EXECUTE pg_catalog.format('CREATE FUNCTION %s RETURNS %s LANGUAGE c AS %L, %L',
                signature, item.returns, 'MODULE_PATHNAME', 'serialno_' || item.name);
            EXECUTE pg_catalog.format('COMMENT ON FUNCTION %s IS %L', signature, item.comment);
        END;
    END LOOP;
END $$;
