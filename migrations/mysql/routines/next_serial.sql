{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
CREATE FUNCTION next_serial(p_scope {{ text }}, p_at {{ text }}) RETURNS BIGINT
{{ traits }}
BEGIN
  DECLARE p_series CHAR(11) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT 'next_serial';
  DECLARE v_number, v_seen BIGINT;
  {{ documents.variables() }};
  SET p_at = TRIM(p_at);
  IF p_at REGEXP '^[1-9][0-9]{3}-?(0[1-9]|1[0-2])$' THEN
    SET p_at = CONCAT(LEFT(p_at, 4), '-', RIGHT(p_at, 2), '-01');
  ELSEIF CHAR_LENGTH(p_at) < 10 THEN
    CALL serialno_fail('22023', '? is not a year and month. Write it as 202701 or 2027-01, or pass a date.', p_at);
  END IF;
  {{ documents.locate(true) }};
  {{ sql.draw(true) }};
  RETURN v_number;
END
