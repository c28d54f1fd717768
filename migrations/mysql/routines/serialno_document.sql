{% import "mysql/macros.sql" as sql %}
-- Takes the number of a series for a scope and a date, and gives what is needed to print it.
CREATE PROCEDURE serialno_document(
  p_series {{ text }}, p_scope {{ text }}, p_at {{ text }},
  OUT v_number BIGINT, OUT v_day DATE, OUT v_template {{ text }}, OUT v_width INT, OUT v_year_starts INT)
{{ traits }}
BEGIN
  DECLARE v_resets VARCHAR(9);
  DECLARE v_zone {{ text }};
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_cycles BOOLEAN;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;

  IF p_series IS NULL OR p_scope IS NULL OR p_at IS NULL THEN
    CALL serialno_fail('22004', 'cannot take a number from ?: an argument is null. Empty text means no scope.', p_series);
  END IF;
  {{ newest }} SELECT resets, time_zone, year_starts, template, width
  INTO v_resets, v_zone, v_year_starts, v_template, v_width
  FROM serialno_series WHERE name = p_series AND revision > 0 LOCK IN SHARE MODE;
  IF v_resets IS NULL THEN
    CALL serialno_fail('22023', 'there is no series ?. Define it in serialno.toml and run serialno apply.', p_series);
  END IF;
  CALL serialno_day(p_at, v_zone, v_day);
  IF v_day IS NULL THEN
    CALL serialno_fail('22023', '? is not a date. Write it as 2027-01-31 or 2027-01-31 15:30:00+09:00.',
      p_at);
  END IF;

  CALL serialno_take(
    CONCAT_WS(':', RTRIM(p_series), NULLIF(RTRIM(p_scope), ''), CASE v_resets
      WHEN 'yearly' THEN LPAD({{ sql.fiscal_year() }}, 4, '0')
      WHEN 'quarterly' THEN CONCAT(LPAD({{ sql.fiscal_year() }}, 4, '0'), 'Q', {{ sql.quarter() }})
      WHEN 'monthly' THEN DATE_FORMAT(v_day, '%Y%m')
      WHEN 'daily' THEN DATE_FORMAT(v_day, '%Y%m%d')
    END),
    1, v_number, v_start, v_step, v_max, v_cycles);
END
