-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @serialno_statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'serialno_series' AND column_name = 'mode'),
  'DO 0',
  'ALTER TABLE serialno_series
    ADD mode VARCHAR(10) NOT NULL DEFAULT ''gapless'',
    ADD configurable BOOLEAN NOT NULL DEFAULT FALSE,
    ADD prefix VARCHAR(32),
    ADD folding VARCHAR(64) COMMENT ''The collation in which several spellings of a scope are one''');
PREPARE serialno_statement FROM @serialno_statement;
EXECUTE serialno_statement;

SET @serialno_statement = IF(
  EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'serialno_sources' AND column_name = 'copies'),
  'DO 0',
  'ALTER TABLE serialno_sources
    ADD own_numbers VARCHAR(7) NOT NULL DEFAULT ''advance'',
    ADD chronological BOOLEAN NOT NULL DEFAULT FALSE,
    ADD scope VARCHAR(191) COMMENT ''The scope of every row, in place of a scope_column'',
    ADD copies BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE serialno_statement FROM @serialno_statement;
EXECUTE serialno_statement;
DEALLOCATE PREPARE serialno_statement;

CREATE TABLE IF NOT EXISTS serialno_guards (
  guard SMALLINT NOT NULL,
  changes BIGINT NOT NULL DEFAULT 0 COMMENT 'Rises when a scope with this hash is configured',
  PRIMARY KEY (guard)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'Rows to lock in place of a counter that may not exist, chosen by the hash of its key';

INSERT IGNORE INTO serialno_guards (guard)
SELECT a.i * 512 + b.i FROM serialno_integers AS a STRAIGHT_JOIN serialno_integers AS b
WHERE a.i < 64 AND b.i < 512;

CREATE TABLE IF NOT EXISTS serialno_lanes (
  `key` VARCHAR(191) NOT NULL,
  lane SMALLINT NOT NULL,
  last_no BIGINT NOT NULL DEFAULT 0 COMMENT 'Its block holds the numbers after this one',
  end_no BIGINT NOT NULL DEFAULT 0 COMMENT 'The last number of its block',
  step BIGINT NOT NULL DEFAULT 1,
  size INT NOT NULL DEFAULT 0 COMMENT 'How many numbers the block had',
  credit BIGINT NOT NULL DEFAULT 0 COMMENT 'Numbers issued less numbers skipped, before this block',
  filled_at DOUBLE NOT NULL DEFAULT 0 COMMENT 'Seconds since 1970',
  used_at DOUBLE NOT NULL DEFAULT 0,
  birth CHAR(36) CHARACTER SET ascii NOT NULL DEFAULT '' COMMENT 'Tells the row from one that was deleted in its place',
  PRIMARY KEY (`key`, lane)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'Numbers that busy connections have set aside in concurrent mode. Deleting a row skips them';

CREATE TABLE IF NOT EXISTS serialno_voided (
  `key` VARCHAR(191) NOT NULL,
  first_no BIGINT NOT NULL,
  last_no BIGINT NOT NULL,
  reason TEXT NOT NULL,
  voided_by VARCHAR(400) NOT NULL,
  voided_at DATETIME(6) NOT NULL COMMENT 'In UTC',
  PRIMARY KEY (`key`, first_no, last_no, voided_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'Why issued numbers are in no row';

CREATE TABLE IF NOT EXISTS serialno_latest_day (
  `key` VARCHAR(191) NOT NULL,
  day DATE NOT NULL,
  PRIMARY KEY (`key`)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'The latest date that each chronological counter has numbered';

CREATE TABLE IF NOT EXISTS serialno_settings (
  series VARCHAR(191) NOT NULL,
  scope VARCHAR(191) NOT NULL,
  prefix VARCHAR(32),
  time_zone VARCHAR(64),
  year_starts INT,
  past_prefixes TEXT COMMENT 'The prefixes that printed earlier numbers, with a line feed after each',
  PRIMARY KEY (series, scope)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'What each scope chose with serialno_configure. Null leaves a setting to the series';

CREATE TABLE IF NOT EXISTS serialno_spellings (
  series VARCHAR(191) NOT NULL,
  fold BINARY(32) NOT NULL,
  scope VARCHAR(191) NOT NULL,
  PRIMARY KEY (series, fold)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'The one spelling of each scope whose column takes several as equal';
