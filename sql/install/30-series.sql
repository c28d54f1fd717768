CREATE OR REPLACE FUNCTION serialno.define(
    name         varchar,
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
COMMENT ON FUNCTION serialno.define(varchar, text, bigint, bigint, bigint, boolean, text, text, text, bigint, bigint, boolean, text) IS
    'Creates or changes a series, leaving alone what is not passed. A change that could issue a number again is refused.';

-- Dumps of 0.1.0 grant rights on this signature. The types of name keep a call from fitting both equally.
CREATE OR REPLACE FUNCTION serialno.define(
    name        text,
    mode        text    DEFAULT NULL,
    start       bigint  DEFAULT NULL,
    step        bigint  DEFAULT NULL,
    max         bigint  DEFAULT NULL,
    cycle       boolean DEFAULT NULL,
    format      text    DEFAULT NULL,
    reset       text    DEFAULT NULL,
    time_zone   text    DEFAULT NULL,
    year_starts bigint  DEFAULT NULL,
    prefetch    bigint  DEFAULT NULL
) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_define';
COMMENT ON FUNCTION serialno.define(text, text, bigint, bigint, bigint, boolean, text, text, text, bigint, bigint) IS
    'Creates or changes a series, without the arguments configurable and prefix.';

CREATE OR REPLACE FUNCTION serialno.drop_series(name text, cascade boolean DEFAULT false) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_drop_series';
COMMENT ON FUNCTION serialno.drop_series IS
    'Drops a series that has no counters, or with cascade its counters too.';

CREATE OR REPLACE FUNCTION serialno.forget_series(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_forget_series';
COMMENT ON FUNCTION serialno.forget_series IS
    'Deletes all counters of a series and keeps its definition. For test suites.';

CREATE OR REPLACE FUNCTION serialno.give_way() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'serialno_give_way';
COMMENT ON FUNCTION serialno.give_way IS
    'Has this transaction lose any deadlock from here on, as a deploy should.';
