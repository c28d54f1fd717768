CREATE TABLE IF NOT EXISTS `sequence` (
  `key` VARCHAR(191) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  current_no BIGINT NOT NULL DEFAULT 0,
  step BIGINT NOT NULL DEFAULT 1,
  PRIMARY KEY (`key`)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Widens the table of the original procedure, where that was here first.
ALTER TABLE `sequence`
  MODIFY `key` VARCHAR(191) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL
    COMMENT 'series[:scope][:period], or any other text',
  MODIFY current_no BIGINT NOT NULL DEFAULT 0 COMMENT 'The last number issued',
  MODIFY step BIGINT NOT NULL DEFAULT 1 COMMENT 'What each call adds';
