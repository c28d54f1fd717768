{% import "mysql/macros.sql" as sql %}
-- serialno_spell for a caller with no right to the spellings, who would otherwise start a second counter.
CREATE PROCEDURE serialno_spell_as_definer(p_series {{ text }}, v_fold BINARY(32), INOUT p_scope {{ text }})
{{ traits | replace("INVOKER", "DEFINER") }}
BEGIN
  DECLARE v_recorded {{ text }};
  {{ sql.spell("p_series", "p_scope", "v_recorded") }};
END
