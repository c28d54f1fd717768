CREATE FUNCTION next_number(p_series {{ text }}, p_scope {{ text }}, p_at {{ text }}) RETURNS {{ text }}
{{ traits }}
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_text {{ text }};
  CALL serialno_number(p_series, p_scope, p_at, v_number, v_text);
  RETURN v_text;
END
