-- The day of an ISO 8601 date or timestamp: as written, or in p_zone where it has an offset.
-- Null if it is neither. The server's own parsing would guess, and use the connection's zone.
CREATE PROCEDURE serialno_day(p_at {{ text }}, p_zone {{ text }}, OUT v_day DATE)
{{ traits }}
BEGIN
  SET p_at = TRIM(p_at);
  IF LENGTH(p_at) = 10 THEN
    -- The usual case, without the cost of the pattern.
    BEGIN
      DECLARE EXIT HANDLER FOR SQLWARNING, 1292, 1366 SET v_day = NULL;
      SET v_day = p_at;
      SET v_day = IF(CAST(v_day AS BINARY) = p_at AND {{ core.is_day }}, v_day, NULL);
    END;
  ELSEIF {{ core.at.is_valid }} THEN
    IF {{ core.at.is_instant }} THEN
      SET v_day = {{ core.at.day_in_zone }};
      IF v_day IS NULL THEN
        -- It fails if the zone is the cause, and not the end of the calendar.
        CALL serialno_in_zone(UTC_TIMESTAMP(), p_zone, v_day);
        SET v_day = NULL;
      END IF;
    ELSE
      SET v_day = {{ core.at.day }};
    END IF;
  END IF;
END
