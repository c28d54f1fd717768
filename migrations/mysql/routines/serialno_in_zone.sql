-- The day on which the UTC time p_utc falls in p_zone.
CREATE PROCEDURE serialno_in_zone(p_utc DATETIME, p_zone {{ text }}, OUT v_day DATE)
{{ traits }}
BEGIN
  -- CONVERT_TZ silently converts nothing outside 1970 to 2037. Weekdays recur every 28 years, and
  -- with them the changes of the clock.
  DECLARE v_years INT DEFAULT 28 * CASE
    WHEN YEAR(p_utc) > 2037 THEN -CEIL((YEAR(p_utc) - 2037) / 28)
    WHEN YEAR(p_utc) < 1971 THEN CEIL((1971 - YEAR(p_utc)) / 28)
    ELSE 0 END;
  DECLARE v_like DATETIME DEFAULT p_utc + INTERVAL v_years YEAR;
  DECLARE v_local DATETIME DEFAULT CONVERT_TZ(v_like, '+00:00', IF(p_zone = 'UTC', '+00:00', p_zone));
  IF v_local IS NULL THEN
    CALL serialno_fail('22023', 'the server lacks the time zone ?. Load it with mysql_tzinfo_to_sql.', p_zone);
  END IF;
  SET v_day = DATE(p_utc + INTERVAL TIMESTAMPDIFF(SECOND, v_like, v_local) SECOND);
END
