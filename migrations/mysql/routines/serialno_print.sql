{% import "mysql/documents.sql" as documents %}
CREATE PROCEDURE serialno_print({{ documents.print_parameters() }})
{{ traits }}
BEGIN
  IF p_format IS NULL THEN
    SET v_text = p_number;
  ELSE
    {{ documents.refuse(core.unprintable) }}
    {{ documents.print_any(core.builtin_format) }};
  END IF;
  IF v_text IS NULL THEN
    {{ documents.call_either("serialno_formats",
      "p_series, p_format, p_number, p_scope, v_day, v_prefix, v_year_starts, v_text", "v_text IS NULL") }};
  END IF;
  IF v_text IS NULL THEN
    CALL serialno_print_template(p_series, p_number, p_scope, v_day, v_year_starts, v_text);
  END IF;
END
