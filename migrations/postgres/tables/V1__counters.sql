-- Each statement can run twice, since a dump of the schema alone has these tables but no record of
-- this migration. No table starts with a row, which a restore or a subscription would run into.

SELECT pg_catalog.set_config('serialno.search_path', pg_catalog.current_setting('search_path'), true);
SET LOCAL search_path = pg_catalog, pg_temp;

COMMENT ON SCHEMA serialno IS 'The tables and administration of serialno.';

-- The free space keeps a busy counter's new versions on its page, where they need no index entry.
CREATE TABLE IF NOT EXISTS serialno.sequence (
    key        varchar(191) COLLATE "C" PRIMARY KEY,
    current_no bigint NOT NULL,
    step       bigint NOT NULL DEFAULT 1
) WITH (fillfactor = 50);
COMMENT ON TABLE serialno.sequence IS
    'One row for each counter. Outside gapless mode, current_no is a ceiling: the highest number that may have been issued.';

CREATE TABLE IF NOT EXISTS serialno.series (
    name         text COLLATE "C" PRIMARY KEY,
    mode         text NOT NULL,
    start        bigint NOT NULL,
    step         bigint NOT NULL,
    max          bigint,
    cycle        boolean NOT NULL,
    format       text,
    reset        text NOT NULL,
    time_zone    text NOT NULL,
    year_starts  integer NOT NULL,
    prefetch     integer NOT NULL,
    past_formats text[] NOT NULL,
    configurable boolean NOT NULL DEFAULT false,
    prefix       text,
    digest       bigint,
    folding      text
);
COMMENT ON TABLE serialno.series IS
    'One row for each defined series, which governs the key equal to its name and every key that starts with "name:". Change it with serialno apply.';
COMMENT ON COLUMN serialno.series.digest IS 'Ties the definition to the routines and triggers that were compiled from it.';
COMMENT ON COLUMN serialno.series.folding IS 'citext or the collation, where an attached column has taken several spellings of a scope as one.';

CREATE TABLE IF NOT EXISTS serialno.source (
    series        text COLLATE "C",
    tbl           regclass,
    col           text COLLATE "C",
    scope_column  text COLLATE "C",
    date_column   text COLLATE "C",
    condition     text,
    attached      boolean NOT NULL,
    at_commit     boolean NOT NULL,
    own_numbers   text NOT NULL,
    chronological boolean NOT NULL,
    scope         text COLLATE "C",
    copies        boolean NOT NULL,
    PRIMARY KEY (series, tbl, col)
);
COMMENT ON TABLE serialno.source IS 'The rows behind the view serialno.sources.';

CREATE TABLE IF NOT EXISTS serialno.voided (
    key       text COLLATE "C",
    first     bigint,
    last      bigint,
    reason    text NOT NULL,
    voided_by text NOT NULL DEFAULT session_user,
    voided_at timestamptz DEFAULT clock_timestamp(),
    PRIMARY KEY (key, first, last, voided_at)
);
COMMENT ON TABLE serialno.voided IS 'Issued numbers that are in no row, and why.';

CREATE TABLE IF NOT EXISTS serialno.latest_day (
    key text COLLATE "C" PRIMARY KEY,
    day date NOT NULL
) WITH (fillfactor = 50);
COMMENT ON TABLE serialno.latest_day IS 'The date of the newest document of each chronological counter.';

CREATE TABLE IF NOT EXISTS serialno.spelling (
    series text COLLATE "C",
    fold   bigint,
    scope  text COLLATE "C" NOT NULL,
    PRIMARY KEY (series, fold)
);
COMMENT ON TABLE serialno.spelling IS 'The spelling that stands for all those which a scope column takes as equal.';

CREATE TABLE IF NOT EXISTS serialno.scope_setting (
    series        text COLLATE "C",
    scope         text COLLATE "C",
    prefix        text COLLATE "C",
    time_zone     text,
    year_starts   integer,
    past_prefixes text[] COLLATE "C" NOT NULL DEFAULT '{}',
    counting      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (series, scope)
);
COMMENT ON TABLE serialno.scope_setting IS 'The rows behind the view serialno.settings.';
COMMENT ON COLUMN serialno.scope_setting.counting IS 'The scope has a counter, which fixes its year, so callers need not lock this row.';

-- Lanes hold only numbers below a durable ceiling, so losing them in a crash skips numbers and
-- repeats none. Unlogged, they let a caller commit without waiting for the disk.
CREATE UNLOGGED TABLE IF NOT EXISTS serialno.stock (
    key            text COLLATE "C" PRIMARY KEY,
    id             uuid NOT NULL DEFAULT gen_random_uuid(),
    -- A copy that a dump has taken elsewhere is void: the original may have issued its numbers.
    home           oid NOT NULL DEFAULT 'serialno.sequence'::regclass,
    server_started timestamptz NOT NULL DEFAULT pg_postmaster_start_time()
);
COMMENT ON TABLE serialno.stock IS 'The busy counters in concurrent mode. Deleting a row empties that counter''s lanes.';

CREATE UNLOGGED TABLE IF NOT EXISTS serialno.lane (
    stock     uuid,
    lane      integer,
    next_no   bigint NOT NULL,
    step      bigint NOT NULL,
    remaining bigint NOT NULL,
    size      bigint NOT NULL,
    filled_at timestamptz NOT NULL,
    PRIMARY KEY (stock, lane)
) WITH (fillfactor = 25);
COMMENT ON TABLE serialno.lane IS 'Blocks of reserved numbers, so that the callers of one counter lock different rows.';

CREATE TABLE IF NOT EXISTS serialno.rights_given (
    usage boolean PRIMARY KEY,
    admin boolean
);
COMMENT ON TABLE serialno.rights_given IS
    'Has no rows. A right on a column marks who was given that level: it follows renames and dumps, and default privileges cannot give it.';

SELECT set_config('search_path', current_setting('serialno.search_path'), true);
