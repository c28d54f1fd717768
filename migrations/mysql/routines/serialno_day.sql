-- The day of an ISO 8601 date or timestamp: as written, or in p_zone where it has an offset.
-- Null if it is neither. The server's own parsing would guess, and use the connection's zone.
CREATE PROCEDURE serialno_day(p_at {{ text }}, p_zone {{ text }}, OUT v_day DATE)
{{ traits }}
day: BEGIN
  DECLARE v_rest, v_offset {{ text }};
  DECLARE v_sign INT;
  -- Text that is no date, and an offset that leads past the year 9999.
  DECLARE EXIT HANDLER FOR SQLWARNING, 1292, 1366, 1441 SET v_day = NULL;

  SET p_at = TRIM(p_at), v_day = LEFT(p_at, 10), v_rest = UPPER(MID(p_at, 11));
  IF CAST(v_day AS BINARY) <> LEFT(p_at, 10) OR YEAR(v_day) < 1000 OR MONTH(v_day) * DAY(v_day) = 0 THEN
    SET v_day = NULL;
    LEAVE day;
  ELSEIF v_rest = '' THEN
    LEAVE day;
  ELSEIF v_rest NOT REGEXP CONCAT('^([T ]([01][0-9]|2[0-3]):[0-5][0-9](:([0-5][0-9]|60)([.][0-9]*)?)?)?',
    ' ?(Z|UTC|[+-](0[0-9]|1[0-5])(:?[0-5][0-9]){0,2})?$')
  THEN
    SET v_day = NULL;
    LEAVE day;
  END IF;

  SET v_rest = REPLACE(REPLACE(v_rest, 'UTC', '+00'), 'Z', '+00'),
    v_sign = LOCATE('+', v_rest) + LOCATE('-', v_rest);
  -- With no time of day it is only a date, whatever its offset.
  IF v_sign > 2 THEN
    SET v_offset = RPAD(REPLACE(MID(v_rest, v_sign + 1), ':', ''), 6, '0');
    CALL serialno_in_zone(
      v_day + INTERVAL MID(v_rest, 2, 2) * 3600 + MID(v_rest, 5, 2) * 60
        + IF(MID(v_rest, 7, 1) = ':', LEAST(MID(v_rest, 8, 2), '59'), 0)
        - IF(MID(v_rest, v_sign, 1) = '-', -1, 1)
          * (LEFT(v_offset, 2) * 3600 + MID(v_offset, 3, 2) * 60 + MID(v_offset, 5, 2)) SECOND,
      p_zone, v_day);
    SET v_day = IF(YEAR(v_day) < 1000, NULL, v_day);
  END IF;
END
