{% import "mysql/macros.sql" as sql %}
-- Skips the numbers in the lanes of a counter whose gate and row are locked.
CREATE PROCEDURE serialno_empty_lanes(p_key {{ text }})
{{ traits }}
BEGIN
  -- A row at each end keeps the gap locks of the search away from the lanes of other counters.
  {{ newest }} INSERT INTO serialno_lanes (`key`, lane) VALUES (p_key, -1), (p_key, 1024);
  {{ newest }} DELETE FROM serialno_lanes WHERE `key` = p_key AND lane BETWEEN 0 AND 1023;
  {{ newest }} DELETE FROM serialno_lanes WHERE `key` = p_key AND lane = -1;
  {{ newest }} DELETE FROM serialno_lanes WHERE `key` = p_key AND lane = 1024;
END
