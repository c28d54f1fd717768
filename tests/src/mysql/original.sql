CREATE TABLE `sequence` (
  `key` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  current_no int NOT NULL,
  step int NOT NULL,
  PRIMARY KEY (`key`)
) ENGINE = InnoDB;

DELIMITER $$
CREATE PROCEDURE get_sequence_proc(IN p_key varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin)
BEGIN
  START TRANSACTION;
  INSERT INTO `sequence` (`key`, current_no, step) VALUES (p_key, 1, 1)
  ON DUPLICATE KEY UPDATE current_no = IF(current_no + step > 999999, 1, current_no + step);
  SELECT current_no FROM `sequence` WHERE `key` = p_key;
  COMMIT;
END$$
DELIMITER ;
