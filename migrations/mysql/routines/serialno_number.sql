{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
-- Takes and prints a number within the caller's statement.
CREATE PROCEDURE serialno_number(
  p_series {{ text }}, p_scope {{ text }}, p_at {{ text }}, OUT v_number BIGINT, OUT v_text {{ text }})
{{ traits }}
BEGIN
  {{ documents.variables() }};
  {{ documents.locate(true) }};
  CALL serialno_draw(p_key, v_number);
  {{ documents.print("v_number") }};
END
