CREATE OR REPLACE FUNCTION serialno.define(
    name         text,
    mode         text    DEFAULT NULL,
    start        bigint  DEFAULT NULL,
    step         bigint  DEFAULT NULL,
    max          bigint  DEFAULT NULL,
    cycle        boolean DEFAULT NULL,
    format       text    DEFAULT NULL,
    reset        text    DEFAULT NULL,
    time_zone    text    DEFAULT NULL,
    year_starts  bigint  DEFAULT NULL,
    prefetch     bigint  DEFAULT NULL,
    configurable boolean DEFAULT NULL,
    prefix       text    DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_define';
COMMENT ON FUNCTION serialno.define IS
    'Creates or changes a series, leaving alone what is not passed. A change that could issue a number again is refused.';

CREATE OR REPLACE FUNCTION serialno.drop_series(name text, cascade boolean DEFAULT false) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_drop_series';
COMMENT ON FUNCTION serialno.drop_series IS
    'Drops a series that has no counters, or with cascade its counters too.';

CREATE OR REPLACE FUNCTION serialno.forget_series(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_forget_series';
COMMENT ON FUNCTION serialno.forget_series IS
    'Deletes all counters of a series and keeps its definition. For test suites.';
