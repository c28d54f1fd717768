{% import "mysql/macros.sql" as sql %}
-- Takes a number in concurrent mode: from this connection's lane, or else from the counter's own
-- row. p_held says whether locks outlast a statement. If not, the caller has tried the lane.
CREATE PROCEDURE serialno_lane(p_key {{ text }}, v_max BIGINT, p_held BOOLEAN, OUT v_number BIGINT)
{{ traits }}
taking: BEGIN
  DECLARE v_seen, v_found BIGINT;
  DECLARE v_since DOUBLE;
  DECLARE v_waited BOOLEAN;
  -- An account with no right to the lanes is left to take its numbers as in gapless mode.
  DECLARE EXIT HANDLER FOR 1142 BEGIN END;

  SET p_key = RTRIM(p_key);
  IF CHAR_LENGTH(p_key) > 191 THEN
    LEAVE taking;
  ELSEIF p_held THEN
    {{ newest }} SELECT COUNT(*) INTO v_found FROM serialno_guards AS gate
    WHERE guard = {{ sql.gate("p_key") }} LOCK IN SHARE MODE;
    -- An UPDATE would lock the gap where there is no lane. A block never holds the number 0.
    {{ newest }} INSERT INTO serialno_lanes (`key`, lane, last_no, birth)
    VALUES (p_key, {{ sql.lane() }}, LAST_INSERT_ID(0), UUID())
    ON DUPLICATE KEY UPDATE used_at = IF({{ sql.has_numbers() }}, {{ sql.now() }}, used_at),
      last_no = IF({{ sql.has_numbers() }}, LAST_INSERT_ID(last_no + step), last_no);
    SET v_number = NULLIF(LAST_INSERT_ID(), 0);
    IF v_number IS NOT NULL THEN
      LEAVE taking;
    END IF;
    {{ sql.find() }};
  ELSE
    SELECT MAX(current_no) INTO v_seen FROM `sequence` WHERE `key` = p_key;
  END IF;

  SET v_since = {{ sql.now() }};
  IF v_seen IS NULL THEN
    -- With no last number to compare, only the guard can show a wait.
{% if mariadb %}
    {{ newest }} SELECT COUNT(*) = 0 INTO v_waited FROM serialno_guards AS free
    WHERE guard = {{ sql.guard("p_key") }} FOR UPDATE SKIP LOCKED;
{% else %}
    SELECT COUNT(*) INTO v_found FROM serialno_guards WHERE guard = {{ sql.guard("p_key") }} FOR UPDATE;
    SET v_waited = {{ sql.now() }} - v_since > 0.005;
{% endif %}
  END IF;
  {{ sql.step_if_seen("v_number") }};
  {{ sql.or_take("v_number") }};

  SELECT MAX(step) INTO v_found FROM `sequence` WHERE `key` = p_key;
  -- The clock alone would take a slow server for a wait, and the numbers alone an old snapshot.
  IF v_seen IS NOT NULL THEN
    SET v_waited = {{ sql.now() }} - v_since > 0.0002 AND v_number - 1.0 * v_seen > v_found;
  ELSEIF v_waited THEN
    -- Nobody was ahead of a counter's first number.
    {{ newest }} SELECT v_number <> MAX(start_no) INTO v_waited FROM {{ sql.its_series() }};
  END IF;
  CALL serialno_refill(p_key, v_number, v_found, v_max, v_waited, v_since);
END
