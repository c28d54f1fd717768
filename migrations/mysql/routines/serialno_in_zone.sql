-- The day on which the UTC time p_utc falls in p_zone.
CREATE PROCEDURE serialno_in_zone(p_utc DATETIME, p_zone {{ text }}, OUT v_day DATE)
{{ traits }}
BEGIN
  SET v_day = {{ core.day_in_zone }};
  IF v_day IS NULL THEN
    CALL serialno_fail('22023', 'the server lacks the time zone ?. Load it with mysql_tzinfo_to_sql.', p_zone);
  END IF;
END
