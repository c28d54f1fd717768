-- When a key's creator rolls back, InnoDB deadlocks all but one of those who wait for its row. So
-- where the row may be uncommitted, one caller at a time goes on from here, holding the named lock
-- v_queue. It stays null for a caller that must not wait here, since it may hold the row itself.
CREATE PROCEDURE serialno_queue(p_key {{ text }}, p_may_hold BOOLEAN, OUT v_queue CHAR(41))
{{ traits }}
queue: BEGIN
  DECLARE v_missing BOOLEAN DEFAULT NOT p_may_hold;
  DECLARE v_seconds, v_idle INT;
  DECLARE v_holder BIGINT UNSIGNED;
  -- Galera has no named locks.
  DECLARE EXIT HANDLER FOR 1235 SET v_queue = NULL;
  -- MySQL 8 warns that the process list is deprecated. Its successor needs a grant.
  DECLARE CONTINUE HANDLER FOR 1287 BEGIN END;

  -- KILL QUERY runs no handler, so a cancelled call leaves its lock with the connection.
  IF @serialno_queue IS NOT NULL THEN
    DO RELEASE_LOCK(@serialno_queue);
  END IF;
  SET v_queue = CONCAT('serialno:', LEFT(SHA2(CONCAT(HEX(DATABASE()), ':', p_key), 256), 32));
  SET @serialno_queue = v_queue;
  IF NOT GET_LOCK(v_queue, 0) THEN
    -- In the other settings this read would lock, and bring deadlocks of its own.
    IF p_may_hold AND @@{{ isolation }} <> 'SERIALIZABLE' AND NOT (@@log_bin AND @@binlog_format <> 'ROW') THEN
      SELECT COUNT(*) = 0 INTO v_missing FROM `sequence` WHERE `key` = p_key;
    END IF;
    -- InnoDB cannot see a deadlock that runs through a named lock, so the wait is short.
    SET v_seconds = IF(v_missing, LEAST(@@innodb_lock_wait_timeout, 10), 0);
    waiting: WHILE v_seconds > 0 DO
      -- An idle connection that still has the lock is one whose call was cancelled.
      SET v_holder = IS_USED_LOCK(v_queue), v_seconds = v_seconds - 1;
      SELECT COUNT(*) INTO v_idle FROM information_schema.processlist
      WHERE id = v_holder AND command = 'Sleep';
      IF v_idle AND IS_USED_LOCK(v_queue) = v_holder THEN
        LEAVE waiting;
      ELSEIF GET_LOCK(v_queue, 1) THEN
        LEAVE queue;
      END IF;
    END WHILE;
    SET v_queue = NULL;
  END IF;
END
