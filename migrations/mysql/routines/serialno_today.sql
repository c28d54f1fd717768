-- Today in the series' time zone, whatever the connection's.
CREATE FUNCTION serialno_today(p_series {{ text }}) RETURNS DATE
{{ traits }}
BEGIN
  DECLARE v_zone {{ text }};
  DECLARE v_day DATE;
  {{ newest }} SELECT MAX(time_zone) INTO v_zone
  FROM serialno_series WHERE name = p_series AND revision > 0 LOCK IN SHARE MODE;
  IF v_zone IS NULL THEN
    CALL serialno_fail(IF(p_series IS NULL, '22004', '22023'),
      'there is no series ?. Define it in serialno.toml and run serialno apply.', p_series);
  END IF;
  CALL serialno_in_zone(UTC_TIMESTAMP(), v_zone, v_day);
  RETURN v_day;
END
