{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
CREATE PROCEDURE serialno_next_number(p_series {{ text }}, p_scope {{ text }}, p_at {{ text }})
{{ traits }}
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_text {{ text }};
  {{ documents.variables() }};
  {{ sql.open() }};
  {{ documents.locate(true) }};
  IF v_configurable AND NOT v_joined THEN
    -- As one statement, no serialno_configure comes between the scope's settings and its counter.
    BEGIN
      DECLARE EXIT HANDLER FOR 1305 BEGIN END;
      SET v_text = next_number(p_series, p_scope, p_at);
    END;
  END IF;
  IF v_text IS NULL THEN
    -- A procedure's error undoes no earlier statement, so what cannot be printed must fail first.
    {{ documents.print("1") }};
    {{ sql.take() }};
    {{ documents.print("v_number") }};
  END IF;
  {{ sql.close("COMMIT") }};
  SELECT v_text AS number;
END
