{% import "mysql/documents.sql" as documents %}
-- Refuses what a scope of one of this database's configurable series may not choose, and otherwise
-- turns its settings into those to store. p_shape is what of the series that depends on.
CREATE PROCEDURE {{ name }}({{ documents.choice_parameters() }},
  p_shape {{ text }}, v_has_counters BOOLEAN, v_upcoming BIGINT, v_step BIGINT,
  INOUT v_prefix {{ text }}, INOUT v_zone {{ text }}, INOUT v_year_starts INT, INOUT v_past {{ long_text }},
  OUT v_known BOOLEAN)
{{ traits }}
BEGIN
{% for it in compiled %}
  IF CAST(p_shape AS BINARY) = CAST({{ it.shape }} AS BINARY) THEN
    {{ documents.refuse(it.refusals) }}
    -- The past prefixes are worked out from the old one.
    SET v_past = {{ it.past_prefixes }}, v_prefix = {{ it.prefix }},
      v_zone = {{ it.time_zone }}, v_year_starts = {{ it.year_starts }}, v_known = TRUE;
  END IF;
{% endfor %}
END
