CREATE PROCEDURE serialno_check_period(p_key {{ text }}, p_resets VARCHAR(9))
{{ traits }}
BEGIN
  DECLARE v_period {{ text }} DEFAULT SUBSTRING_INDEX(p_key, ':', -1);
  DECLARE v_day DATE;
  DECLARE v_valid BOOLEAN;
  IF p_resets IN ('yearly', 'quarterly') THEN
    SET v_valid = v_period REGEXP IF(p_resets = 'yearly', '^(0999|[1-9][0-9]{3})$', '^(0999|[1-9][0-9]{3})Q[1-4]$');
  ELSE
    CALL serialno_day(CONCAT_WS('-', LEFT(v_period, 4), MID(v_period, 5, 2),
      IF(p_resets = 'daily', MID(v_period, 7), '01')), '', v_day);
    SET v_valid = v_day IS NOT NULL;
  END IF;
  IF NOT v_valid OR LOCATE(':', p_key) = 0
    OR LENGTH(v_period) <> CASE p_resets WHEN 'yearly' THEN 4 WHEN 'daily' THEN 8 ELSE 6 END
  THEN
    CALL serialno_fail('22023',
      CONCAT('key ? does not end in a period of its ', p_resets, ' series. Let next_number make it.'), p_key);
  END IF;
END
