{% import "mysql/macros.sql" as sql %}
CREATE PROCEDURE get_sequence_proc(p_key {{ text }})
{{ traits }}
BEGIN
  DECLARE v_number, v_max BIGINT;
  DECLARE v_concurrent BOOLEAN;
  {{ sql.open() }};
  {{ sql.take() }};
  {{ sql.close("COMMIT") }};
  SELECT v_number AS current_no;
END
