{% import "mysql/macros.sql" as sql %}
-- Moves a counter past a number that it did not issue, by whole steps, unless its series cycles.
CREATE PROCEDURE serialno_pass(p_key {{ text }}, p_number BIGINT)
{{ traits }}
passing: BEGIN
  DECLARE v_last, v_step, v_found BIGINT;
  DECLARE v_from DECIMAL(20);
  DECLARE v_cycles, v_concurrent BOOLEAN;

  {{ newest }} SELECT MAX(start_no), MAX(cycles), MAX(mode) = 'concurrent' INTO v_from, v_cycles, v_concurrent
  FROM {{ sql.its_series() }};
  IF v_cycles IS NOT FALSE THEN
    LEAVE passing;
  ELSEIF v_concurrent THEN
    {{ sql.close_gate() }};
  END IF;

  CALL serialno_lock(p_key, v_last, v_step);
  SET v_from = IFNULL(v_last, v_from);
  IF p_number >= v_from THEN
    CALL serialno_put(p_key, p_number - (p_number - v_from) MOD GREATEST(v_step, 1));
  END IF;
  IF v_concurrent THEN
    CALL serialno_empty_lanes(p_key);
  END IF;
END
