{% import "mysql/macros.sql" as sql %}
-- Sets a counter that serialno_lock has locked, and creates it if it is missing.
CREATE PROCEDURE serialno_put(p_key {{ text }}, p_number BIGINT)
{{ traits }}
BEGIN
  {{ newest }} INSERT INTO `sequence` (`key`, current_no, step)
  VALUES (p_key, p_number, IFNULL((SELECT step FROM {{ sql.its_series() }}), 1))
  ON DUPLICATE KEY UPDATE current_no = p_number;
  IF ROW_COUNT() = 1 THEN
    CALL serialno_created(p_key);
  END IF;
END
