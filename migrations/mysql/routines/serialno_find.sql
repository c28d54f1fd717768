{% import "mysql/macros.sql" as sql %}
-- Lets a procedure look for a counter as a function does.
CREATE FUNCTION serialno_find(p_key {{ text }}) RETURNS BIGINT
{{ traits }}
BEGIN
  DECLARE v_seen BIGINT;
  {{ sql.look() }};
  RETURN v_seen;
END
