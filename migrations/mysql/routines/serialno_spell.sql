{% import "mysql/macros.sql" as sql %}
CREATE PROCEDURE serialno_spell(p_series {{ text }}, v_fold BINARY(32), INOUT p_scope {{ text }})
{{ traits }}
BEGIN
  DECLARE v_recorded {{ text }};
  DECLARE EXIT HANDLER FOR 1142 CALL serialno_spell_as_definer(p_series, v_fold, p_scope);
  {{ sql.spell("p_series", "p_scope", "v_recorded") }};
END
