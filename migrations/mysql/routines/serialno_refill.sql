{% import "mysql/macros.sql" as sql %}
-- Gives this connection's lane a new block, or removes the lane, after its owner has taken p_number
-- from the counter's own row. It came there at p_since, and p_waited says whether it had to queue.
CREATE PROCEDURE serialno_refill(
  p_key {{ text }}, p_number BIGINT, p_step BIGINT, p_max BIGINT, p_waited BOOLEAN, p_since DOUBLE)
{{ traits }}
BEGIN
  DECLARE v_size, v_unused, v_credit, v_end BIGINT;
  DECLARE v_filled_at, v_used_at DOUBLE;
  DECLARE v_birth CHAR(36) CHARACTER SET ascii;
  DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;

  IF p_waited THEN
    {{ newest }} INSERT INTO serialno_lanes (`key`, lane, birth) VALUES (p_key, {{ sql.lane() }}, UUID())
    ON DUPLICATE KEY UPDATE size = size;
  END IF;
  {{ newest }} SELECT size, (end_no - last_no) DIV step, credit, filled_at, used_at, birth
  INTO v_size, v_unused, v_credit, v_filled_at, v_used_at, v_birth
  FROM serialno_lanes WHERE `key` = p_key AND lane = {{ sql.lane() }} FOR UPDATE;

  SET v_credit = LEAST(v_credit + v_size - 2 * v_unused + 1, 100000);
  SET v_size = IF(p_number < 0 OR NOT p_waited AND p_since - v_used_at > 1, 0, LEAST(
    -- Even if all of it is skipped, the lane has skipped no more numbers than it issued.
    v_credit,
    -- A quarter more than it would use before it expires, at the pace of the last.
    CEIL((v_size - v_unused + 1) * 2.25 / GREATEST(p_since - v_filled_at, 0.001)),
    IF(p_waited, 10000, v_size * 15 DIV 16),
    -- The last numbers of a range go out one by one.
    (p_max - p_number) DIV p_step DIV 128));

  IF v_size > 0 THEN
    SET v_filled_at = {{ sql.now() }};
    {{ newest }} UPDATE `sequence` SET current_no = LAST_INSERT_ID(current_no + v_size * p_step)
    WHERE (SELECT mode FROM {{ sql.its_series() }}) = 'concurrent'
      AND `key` = p_key AND step = p_step AND current_no BETWEEN 0 AND p_max - v_size * p_step;
    SET v_end = IF(ROW_COUNT() = 1, LAST_INSERT_ID(), NULL);
  END IF;
  IF v_end IS NULL THEN
    {{ newest }} DELETE FROM serialno_lanes WHERE `key` = p_key AND lane = {{ sql.lane() }};
  ELSE
    -- Under autocommit the lanes may have been emptied since the block was taken, which voids it.
    {{ newest }} UPDATE serialno_lanes
    SET last_no = v_end - v_size * p_step, end_no = v_end, step = p_step, size = v_size,
      credit = v_credit, filled_at = v_filled_at, used_at = v_filled_at
    WHERE `key` = p_key AND lane = {{ sql.lane() }} AND birth = v_birth;
  END IF;
END
