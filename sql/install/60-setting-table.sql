-- The library reads it by position and by primary key. It has no foreign key, since a restore or a
-- subscription may bring its rows before their series.
CREATE TABLE serialno.scope_setting (
    series        text COLLATE pg_catalog."C",
    scope         text COLLATE pg_catalog."C",
    prefix        text COLLATE pg_catalog."C",
    time_zone     text,
    year_starts   integer CHECK (year_starts BETWEEN 1 AND 12),
    past_prefixes text[] COLLATE pg_catalog."C" NOT NULL DEFAULT '{}',
    PRIMARY KEY (series, scope)
) USING heap;
COMMENT ON TABLE serialno.scope_setting IS
    'The rows behind the view serialno.settings, with the prefixes that each scope had before. Change it with serialno.configure.';
SELECT pg_catalog.pg_extension_config_dump('serialno.scope_setting', '');

CREATE VIEW serialno.settings AS
SELECT series, scope, prefix, time_zone, year_starts, past_prefixes FROM serialno.scope_setting
WHERE pg_catalog.num_nonnulls(prefix, time_zone, year_starts) > 0;
COMMENT ON VIEW serialno.settings IS 'What each scope has chosen with serialno.configure. A null follows the series.';
