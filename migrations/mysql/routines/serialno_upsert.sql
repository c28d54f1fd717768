{% import "mysql/macros.sql" as sql %}
-- Creates, wraps or moves a counter by p_count numbers in one statement.
CREATE PROCEDURE serialno_upsert(
  p_key {{ text }}, p_count BIGINT, p_tag VARBINARY(11), p_committed BOOLEAN, OUT v_first BIGINT,
  OUT v_start DECIMAL(20), OUT v_step DECIMAL(20), OUT v_max DECIMAL(20), OUT v_cycles BOOLEAN)
{{ traits }}
upsert: BEGIN
  DECLARE v_revision, v_own_step BIGINT;
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE v_refused_under VARCHAR(41);
  DECLARE v_resets VARCHAR(9);
  DECLARE v_created, v_refused BOOLEAN;
  DECLARE v_queue CHAR(41);
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;

  LOOP
    SET v_revision = 0, v_start = 1, v_step = 1, v_max = 999999, v_cycles = TRUE, v_resets = 'never';
    {{ newest }} SELECT revision, start_no, step, max_no, cycles, resets
    INTO v_revision, v_start, v_step, v_max, v_cycles, v_resets FROM {{ sql.its_series() }};
    SET v_step = IFNULL(v_own_step, v_step), v_refused = FALSE;
    IF v_resets <> 'never' THEN
      CALL serialno_check_period(p_key, v_resets);
    END IF;
    IF p_committed IS NOT TRUE THEN
      SET v_created = LOCATE(CONCAT('+', p_tag), @serialno_seen) > 0;
      CALL serialno_queue(p_key, (v_created OR LENGTH(@serialno_seen) = 3000) IS TRUE, v_queue);
    END IF;

    BEGIN
      -- A null or a number out of range is how the upsert says no, having changed nothing.
      DECLARE CONTINUE HANDLER FOR 1048, 1264, 1690 SET v_refused = TRUE;
      DECLARE EXIT HANDLER FOR SQLEXCEPTION
      BEGIN
        DO LAST_INSERT_ID(v_callers_id), IF(v_queue IS NULL, 0, RELEASE_LOCK(v_queue));
        RESIGNAL;
      END;

      -- It is refused if the counter is used up, and also if the series has changed since it was
      -- read or a batch meets a counter with a step of its own. Those two get another round.
      {{ newest }} INSERT INTO `sequence` (`key`, current_no, step)
      VALUES (p_key,
        IF(LAST_INSERT_ID(CAST(v_start AS SIGNED)) IS NULL OR v_own_step IS NOT NULL, v_start,
          {{ sql.nth("v_start", "p_count - 1") }}),
        IF(v_revision = IFNULL((SELECT revision FROM {{ sql.its_series() }}), 0), v_step, NULL))
      ON DUPLICATE KEY UPDATE
        current_no = CAST(LAST_INSERT_ID(CAST(
          IF(step < 1 AND v_revision > 0, NULL,
            IF(current_no > v_max - step, IF(v_cycles, v_start, NULL), current_no + step))
          AS SIGNED)) AS SIGNED),
        current_no = IF(p_count = 1, current_no,
          IF(step = v_step, {{ sql.nth("current_no", "p_count - 1") }}, NULL));
      IF p_committed IS NOT TRUE AND v_created IS NOT TRUE THEN
        SET @serialno_seen =
          LEFT(CONCAT(IF(v_refused OR ROW_COUNT() <> 2, '+', '='), p_tag, IFNULL(@serialno_seen, '')), 3000);
      END IF;
      SET v_first = CAST(LAST_INSERT_ID() AS SIGNED);
{% if mysql5 %}
      -- Here an upsert wants a wider lock than the row's creator holds. Taking it now, while the
      -- others are still in the queue, spares the creator's next call a deadlock with them.
      IF v_queue IS NOT NULL AND NOT v_refused THEN
        INSERT INTO `sequence` (`key`, current_no, step) VALUES (p_key, v_first, v_step)
        ON DUPLICATE KEY UPDATE step = step;
      END IF;
{% endif %}
      DO LAST_INSERT_ID(v_callers_id), IF(v_queue IS NULL, 0, RELEASE_LOCK(v_queue));
    END;
    IF NOT v_refused THEN
      LEAVE upsert;
    END IF;

    {{ newest }} SELECT MAX(step) INTO v_own_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
    IF v_own_step < 1 AND v_revision > 0 THEN
      CALL serialno_fail('22023', 'counter ? would repeat its numbers. Give its row a step of 1 or more.', p_key);
    ELSEIF v_refused_under = CONCAT_WS(' ', v_revision, v_own_step) THEN
      CALL serialno_fail('2200H', 'counter ? is used up. Raise the max of its series, or let it cycle.', p_key);
    END IF;
    SET v_refused_under = CONCAT_WS(' ', v_revision, v_own_step);
  END LOOP;
END
