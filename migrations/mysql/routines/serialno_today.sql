{% import "mysql/documents.sql" as documents %}
-- Today in the series' time zone, whatever the connection's.
CREATE FUNCTION serialno_today(p_series {{ text }}) RETURNS DATE
{{ traits }}
BEGIN
  DECLARE v_zone {{ text }};
  DECLARE v_day DATE;
  {{ newest }} SELECT MAX(time_zone) INTO v_zone
  FROM serialno_series WHERE name = p_series AND revision > 0 LOCK IN SHARE MODE;
  {{ documents.refuse_unknown("v_zone IS NULL") }};
  CALL serialno_in_zone(UTC_TIMESTAMP(), v_zone, v_day);
  RETURN v_day;
END
