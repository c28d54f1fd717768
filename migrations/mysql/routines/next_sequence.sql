{% import "mysql/macros.sql" as sql %}
CREATE FUNCTION next_sequence(p_key {{ text }}) RETURNS BIGINT
{{ traits }}
BEGIN
  DECLARE v_number, v_max, v_seen BIGINT;
  DECLARE v_concurrent BOOLEAN;
  {{ sql.read_mode() }};
  {{ sql.draw(true) }};
  RETURN v_number;
END
