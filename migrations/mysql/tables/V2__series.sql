CREATE TABLE IF NOT EXISTS serialno_series (
  name VARCHAR(191) NOT NULL,
  revision BIGINT NOT NULL DEFAULT 0
    COMMENT 'Rises with each change. At 0 the row defines nothing, and is only there to be locked',
  start_no BIGINT NOT NULL DEFAULT 1,
  step BIGINT NOT NULL DEFAULT 1,
  max_no BIGINT NOT NULL DEFAULT 999999 COMMENT '9223372036854775807 where there is no maximum',
  cycles BOOLEAN NOT NULL DEFAULT TRUE,
  format VARCHAR(200),
  resets VARCHAR(9) NOT NULL DEFAULT 'never',
  time_zone VARCHAR(64) NOT NULL DEFAULT 'UTC',
  year_starts INT NOT NULL DEFAULT 1,
  template VARCHAR(400) NOT NULL DEFAULT '~n' COMMENT 'The format, compiled for next_number',
  width INT NOT NULL DEFAULT 1 COMMENT 'The digits that a number is padded to',
  past_formats TEXT COMMENT 'A JSON array of the formats that printed earlier numbers',
  PRIMARY KEY (name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'Series, as written by serialno apply';

INSERT IGNORE INTO serialno_series (name, revision, max_no, cycles, format, resets, template, width)
VALUES ('next_serial', 1, 9223372036854775807, FALSE, '{scope}-{YYYY}{MM}{n:4}', 'monthly', '~s-%Y%m~n', 4);

CREATE TABLE IF NOT EXISTS serialno_sources (
  series VARCHAR(191) NOT NULL,
  table_name VARCHAR(64) NOT NULL,
  column_name VARCHAR(64) NOT NULL,
  scope_column VARCHAR(64),
  date_column VARCHAR(64),
  row_condition TEXT,
  trigger_stem VARCHAR(64) COMMENT 'How the names of its triggers start, where the column is attached',
  PRIMARY KEY (series, table_name, column_name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = 'Columns that hold the numbers of a series, as written by serialno apply';

CREATE TABLE IF NOT EXISTS serialno_integers (
  i INT NOT NULL,
  PRIMARY KEY (i)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin
  COMMENT = '0 to 999, from which next_sequences makes its rows';

INSERT IGNORE INTO serialno_integers (i)
SELECT a.i * 200 + b.i * 40 + c.i * 8 + d.i
FROM (SELECT 0 AS i UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4) AS a,
  (SELECT 0 AS i UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4) AS b,
  (SELECT 0 AS i UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4) AS c,
  (SELECT 0 AS i UNION SELECT 1 UNION SELECT 2 UNION SELECT 3
    UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d;
