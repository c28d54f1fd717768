CREATE TABLE serialno.voided (
    key       text COLLATE pg_catalog."C",
    first     bigint,
    last      bigint,
    reason    text NOT NULL,
    voided_by text NOT NULL DEFAULT session_user,
    voided_at timestamptz DEFAULT pg_catalog.clock_timestamp(),
    PRIMARY KEY (key, first, last, voided_at)
) USING heap;
COMMENT ON TABLE serialno.voided IS 'Why issued numbers are in no row. Add to it with serialno.void.';

CREATE TABLE serialno.latest_day (
    key text COLLATE pg_catalog."C" PRIMARY KEY,
    day date NOT NULL
) USING heap;
COMMENT ON TABLE serialno.latest_day IS 'The latest date of a numbered row, for each counter of a chronological attachment.';

CREATE TABLE serialno.spelling (
    key   text COLLATE pg_catalog."C" PRIMARY KEY,
    scope text NOT NULL
) USING heap;
COMMENT ON TABLE serialno.spelling IS
    'The spelling that counts for a scope whose column takes several as one, by its series and a hash that they share. The row under a series'' name says how it compares them.';

SELECT pg_catalog.pg_extension_config_dump('serialno.voided', '');
SELECT pg_catalog.pg_extension_config_dump('serialno.latest_day', '');
SELECT pg_catalog.pg_extension_config_dump('serialno.spelling', '');
