{% import "mysql/macros.sql" as sql %}
-- Moves a counter past a number that it did not issue, by whole steps, unless its series cycles.
CREATE PROCEDURE serialno_pass(p_key {{ text }}, p_number BIGINT)
{{ traits }}
passing: BEGIN
  DECLARE v_last, v_step, v_found BIGINT;
  DECLARE v_from DECIMAL(20);
  DECLARE v_cycles, v_concurrent BOOLEAN;

  {{ sql.refuse_long_key() }};
  {{ sql.refuse_replica("p_key") }};
  {{ newest }} SELECT MAX(start_no), MAX(step), MAX(cycles), MAX(mode) = 'concurrent'
  INTO v_from, v_step, v_cycles, v_concurrent FROM {{ sql.its_series() }};
  IF v_cycles IS NOT FALSE THEN
    LEAVE passing;
  ELSEIF v_concurrent THEN
    {{ sql.close_gate() }};
  END IF;

  {{ sql.claim() }};
  SET v_from = IFNULL(v_last, v_from);
  IF p_number >= v_from THEN
    {{ sql.settle("p_number - (p_number - v_from) MOD GREATEST(v_step, 1)") }};
  ELSEIF v_last IS NULL THEN
    {{ newest }} DELETE FROM `sequence` WHERE `key` = p_key;
  END IF;
  IF v_concurrent THEN
    CALL serialno_empty_lanes(p_key);
  END IF;
END
