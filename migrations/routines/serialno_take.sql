-- Takes p_count numbers in one write, and gives the first with the rule that leads to the others.
-- The rule is in decimals, in which no sum overflows.
CREATE PROCEDURE serialno_take(
  p_key ${text}, p_count BIGINT, OUT v_first BIGINT,
  OUT v_start DECIMAL(20), OUT v_step DECIMAL(20), OUT v_max DECIMAL(20), OUT v_cycles BOOLEAN)
${traits}
take: BEGIN
  DECLARE v_series ${text};
  DECLARE v_revision, v_own_step BIGINT;
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE v_refused_under VARCHAR(41);
  DECLARE v_resets VARCHAR(9);
  DECLARE v_exists, v_queue, v_refused BOOLEAN;
  DECLARE v_queue_name CHAR(41);
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;

  SET p_key = RTRIM(p_key), v_series = SUBSTRING_INDEX(p_key, ':', 1);
  IF p_key IS NULL OR p_count IS NULL THEN
    CALL serialno_fail('22004', 'cannot take a number from ?: an argument is null. Pass a value for each.', p_key);
  ELSEIF CHAR_LENGTH(p_key) > 191 THEN
    CALL serialno_fail('22001', 'key ? is longer than 191 characters. Use a shorter key.', p_key);
  ELSEIF p_count NOT BETWEEN 0 AND 10000000 THEN
    CALL serialno_fail('22023', 'cannot take that many numbers from ?. Ask for 0 to 10000000.', p_key);
  END IF;

  LOOP
    SET v_revision = 0, v_start = 1, v_step = 1, v_max = 999999, v_cycles = TRUE, v_resets = 'never',
      v_exists = NULL, v_refused = FALSE;
    -- A locking read sees the newest definition, and keeps it until the transaction ends.
    -- The collation ignores trailing spaces, but "a :1" is no key of the series "a".
    ${newest} SELECT revision, start_no, step, max_no, cycles, resets
    INTO v_revision, v_start, v_step, v_max, v_cycles, v_resets
    FROM serialno_series WHERE name = v_series AND v_series NOT LIKE '% ' LOCK IN SHARE MODE;

    -- Where a plain read would lock, it would also make callers deadlock.
    IF @@${isolation} <> 'SERIALIZABLE' AND NOT (@@log_bin AND @@binlog_format <> 'ROW') THEN
      SELECT COUNT(*) INTO v_exists FROM `sequence` WHERE `key` = p_key;
    END IF;
    SET v_queue = v_exists <=> FALSE, v_step = IFNULL(v_own_step, v_step);
    IF v_resets <> 'never' AND v_exists IS NOT TRUE THEN
      CALL serialno_check_period(p_key, v_resets);
    END IF;
    IF p_count = 0 THEN
      LEAVE take;
    END IF;
#if mariadb
    IF v_exists IS NULL THEN
      -- This locks the row, new or not, unless that means waiting.
      BEGIN
        DECLARE EXIT HANDLER FOR 1205 SET v_queue = TRUE;
        DECLARE EXIT HANDLER FOR 1264 BEGIN END;
        IF p_count = 1 AND NOT @@innodb_rollback_on_timeout THEN
          ${newest} SET STATEMENT innodb_lock_wait_timeout = 0 FOR
          INSERT INTO `sequence` (`key`, current_no, step) VALUES (p_key, v_start - v_step, v_step)
          ON DUPLICATE KEY UPDATE step = step;
        END IF;
      END;
    END IF;
#end

    BEGIN
      -- A null or a number out of range is how the upsert says no, having changed nothing.
      DECLARE CONTINUE HANDLER FOR 1048, 1264, 1690 SET v_refused = TRUE;
      -- Galera has no named locks.
      DECLARE CONTINUE HANDLER FOR 1235 SET v_queue = FALSE;
      DECLARE EXIT HANDLER FOR SQLEXCEPTION
      BEGIN
        DO LAST_INSERT_ID(v_callers_id), IF(v_queue, RELEASE_LOCK(v_queue_name), 0);
        RESIGNAL;
      END;

      -- When a key's creator rolls back, InnoDB deadlocks all but one of those who wait for its row,
      -- so they wait here instead. It cannot see deadlocks through this lock, hence the short wait.
      IF v_queue THEN
        SET v_queue_name = CONCAT('serialno:',
          LEFT(SHA2(CONCAT(HEX(DATABASE()), ':', HEX(p_key)), 256), 32));
        DO GET_LOCK(v_queue_name, LEAST(@@innodb_lock_wait_timeout, 10));
      END IF;

      -- It is refused if the counter is used up, and also if the series has changed since it was
      -- read or a batch meets a counter with a step of its own. Those two get another round.
      ${newest} INSERT INTO `sequence` (`key`, current_no, step)
      VALUES (p_key,
        IF(LAST_INSERT_ID(CAST(v_start AS SIGNED)) IS NULL OR v_own_step IS NOT NULL, v_start,
          ${nth(v_start, p_count - 1)}),
        IF(v_revision = IFNULL((SELECT revision FROM serialno_series
          WHERE name = v_series AND v_series NOT LIKE '% ' LOCK IN SHARE MODE), 0), v_step, NULL))
      ON DUPLICATE KEY UPDATE
        current_no = CAST(LAST_INSERT_ID(CAST(
          IF(current_no > v_max - step, IF(v_cycles, v_start, NULL), current_no + step)
          AS SIGNED)) AS SIGNED),
        current_no = IF(p_count = 1, current_no,
          IF(step = v_step, ${nth(current_no, p_count - 1)}, NULL));
      SET v_first = CAST(LAST_INSERT_ID() AS SIGNED);
      DO LAST_INSERT_ID(v_callers_id), IF(v_queue, RELEASE_LOCK(v_queue_name), 0);
    END;
    IF NOT v_refused THEN
      LEAVE take;
    END IF;

    ${newest} SELECT MAX(step) INTO v_own_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
    IF v_refused_under = CONCAT_WS(' ', v_revision, v_own_step) THEN
      CALL serialno_fail('2200H', 'counter ? is used up. Raise the max of its series, or let it cycle.', p_key);
    END IF;
    SET v_refused_under = CONCAT_WS(' ', v_revision, v_own_step);
  END LOOP;
END
