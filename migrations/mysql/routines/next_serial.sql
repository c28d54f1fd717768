CREATE FUNCTION next_serial(p_module {{ text }}, p_ym {{ text }}) RETURNS BIGINT
{{ traits }}
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_day DATE;
  DECLARE v_template {{ text }};
  DECLARE v_width, v_year_starts INT;
  SET p_ym = TRIM(p_ym);
  IF p_ym REGEXP '^[1-9][0-9]{3}-?(0[1-9]|1[0-2])$' THEN
    SET p_ym = CONCAT(LEFT(p_ym, 4), '-', RIGHT(p_ym, 2), '-01');
  ELSEIF CHAR_LENGTH(p_ym) < 10 THEN
    CALL serialno_fail('22023', '? is not a year and month. Write it as 202701 or 2027-01, or pass a date.', p_ym);
  END IF;
  CALL serialno_document('next_serial', p_module, p_ym, v_number, v_day, v_template, v_width, v_year_starts);
  RETURN v_number;
END
