{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
CREATE FUNCTION next_number(p_series {{ text }}, p_scope {{ text }}, p_at {{ text }}) RETURNS {{ text }}
{{ traits }}
BEGIN
  DECLARE v_number, v_seen BIGINT;
  DECLARE v_text {{ text }};
  {{ documents.variables() }};
  {{ documents.locate(true) }};
  {{ sql.draw(true) }};
  {{ documents.print("v_number") }};
  RETURN v_text;
END
