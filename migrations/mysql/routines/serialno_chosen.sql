{% import "mysql/documents.sql" as documents %}
-- serialno_choose as one statement, which takes effect whole or not at all.
CREATE FUNCTION serialno_chosen({{ documents.choice_parameters() }}) RETURNS BOOLEAN
{{ traits }}
BEGIN
  CALL serialno_choose(p_series, p_scope, p_prefix, p_zone, p_year_starts, p_next);
  RETURN TRUE;
END
