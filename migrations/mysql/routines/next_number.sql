{% import "mysql/macros.sql" as sql %}
-- A template is a DATE_FORMAT pattern in which ~ starts the other tokens, and ~t is a ~ of the text.
CREATE FUNCTION next_number(p_series {{ text }}, p_scope {{ text }}, p_at {{ text }}) RETURNS {{ text }}
{{ traits }}
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_day DATE;
  DECLARE v_text, v_digits {{ text }};
  DECLARE v_width, v_year_starts, v_position, v_digit INT;
  DECLARE v_sum, v_seen INT DEFAULT 0;
  CALL serialno_document(p_series, p_scope, p_at, v_number, v_day, v_text, v_width, v_year_starts);

  SET v_text = DATE_FORMAT(v_day, v_text), v_digits = REPLACE(v_number, '-', '');
  SET v_text = REPLACE(v_text, '~n',
    CONCAT(IF(v_number < 0, '-', ''), REPEAT('0', v_width - LENGTH(v_digits)), v_digits));
  IF LOCATE('~', v_text) = 0 THEN
    RETURN v_text;
  END IF;
  SET v_text = REPLACE(v_text, '~q', {{ sql.quarter() }}),
    v_text = REPLACE(v_text, '~F', LPAD({{ sql.fiscal_year() }}, 4, '0')),
    v_text = REPLACE(v_text, '~f', RIGHT({{ sql.fiscal_year() }}, 2)),
    v_text = REPLACE(v_text, '~E', RIGHT({{ sql.fiscal_year() }} + (v_year_starts > 1), 4)),
    v_text = REPLACE(v_text, '~e', RIGHT({{ sql.fiscal_year() }} + (v_year_starts > 1), 2)),
    v_text = REPLACE(v_text, '~s', REPLACE(RTRIM(p_scope), '~', '~t')),
    v_position = LOCATE('~l', v_text) - 1;
  WHILE v_position > 0 DO
    SET v_digit = ASCII(MID(v_text, v_position, 1)) - 48, v_position = v_position - 1;
    IF v_digit BETWEEN 0 AND 9 THEN
      SET v_seen = v_seen + 1,
        v_sum = v_sum + IF(v_seen MOD 2, v_digit * 2 - (v_digit > 4) * 9, v_digit);
    END IF;
  END WHILE;
  RETURN REPLACE(REPLACE(v_text, '~l', (10 - v_sum MOD 10) MOD 10), '~t', '~');
END
