CREATE PROCEDURE serialno_check_period(p_key {{ text }}, p_resets VARCHAR(9))
{{ traits }}
BEGIN
  DECLARE v_valid BOOLEAN;
  CASE p_resets
{% for it in core.periods %}
    WHEN '{{ it.reset }}' THEN SET v_valid = {{ it.ends_key }};
{% endfor %}
  END CASE;
  IF NOT v_valid THEN
    CALL serialno_fail('22023',
      CONCAT('key ? does not end in a period of its ', p_resets, ' series. Let next_number make it.'), p_key);
  END IF;
END
