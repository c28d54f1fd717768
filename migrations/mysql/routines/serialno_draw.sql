{% import "mysql/macros.sql" as sql %}
-- Takes one number in the mode of its series, within the caller's transaction.
CREATE PROCEDURE serialno_draw(p_key {{ text }}, OUT v_number BIGINT)
{{ traits }}
BEGIN
  DECLARE v_max, v_seen BIGINT;
  DECLARE v_concurrent BOOLEAN;
  {{ sql.read_mode() }};
  {{ sql.draw() }};
END
