{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
CREATE PROCEDURE serialno_next_number(p_series {{ text }}, p_scope {{ text }}, p_at {{ text }})
{{ traits }}
BEGIN
  DECLARE v_number, v_max BIGINT;
  DECLARE v_concurrent BOOLEAN;
  DECLARE v_text {{ text }};
  {{ documents.variables() }};
  {{ sql.open() }};
  {{ documents.locate(true) }};
  -- A procedure's error undoes no earlier statement, so what cannot be printed must fail first.
  {{ documents.print("1") }};
  {{ sql.take() }};
  {{ documents.print("v_number") }};
  {{ sql.close("COMMIT") }};
  SELECT v_text AS number;
END
