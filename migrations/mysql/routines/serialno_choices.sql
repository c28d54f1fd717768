{% import "mysql/documents.sql" as documents %}
-- Refuses what a scope of one of this database's configurable series may not choose, and otherwise
-- turns its settings into those to store. Rows that hold its new prefix already become its numbers, so
-- its counters pass them. p_shape is what of the series that depends on.
CREATE PROCEDURE {{ name }}({{ documents.choice_parameters() }},
  p_shape {{ text }}, v_has_counters BOOLEAN, v_upcoming BIGINT, v_step BIGINT,
  INOUT v_prefix {{ text }}, INOUT v_zone {{ text }}, INOUT v_year_starts INT, INOUT v_past {{ long_text }},
  OUT v_known BOOLEAN)
{{ traits }}
BEGIN
  DECLARE v_is_new_prefix BOOLEAN DEFAULT NOT (CAST(v_prefix AS BINARY) <=> CAST(IFNULL(p_prefix, v_prefix) AS BINARY));
{% for it in compiled %}
  IF CAST(p_shape AS BINARY) = CAST({{ it.shape }} AS BINARY) THEN
    {{ documents.refuse(it.refusals) }}
    -- The past prefixes are worked out from the old one.
    SET v_past = {{ it.past_prefixes }}, v_prefix = {{ it.prefix }},
      v_zone = {{ it.time_zone }}, v_year_starts = {{ it.year_starts }}, v_known = TRUE;
{% for rows in it.attached %}
    IF v_is_new_prefix THEN
      BEGIN
        DECLARE v_key {{ text }};
        DECLARE v_number BIGINT;
        DECLARE highest CURSOR FOR
          SELECT {{ rows.key }}, MAX({{ rows.number }}) FROM {{ rows.table }}
          WHERE {{ rows.of_scope }} AND {{ rows.is_ours }} GROUP BY 1 ORDER BY 1;
        DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;
        OPEN highest;
        LOOP
          FETCH highest INTO v_key, v_number;
          CALL serialno_pass(v_key, v_number);
        END LOOP;
      END;
    END IF;
{% endfor %}
  END IF;
{% endfor %}
END
