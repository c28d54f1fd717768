-- Prints a number of a series that 0.1.0 stored, until its format is compiled. The script that
-- upgrades a database without looking at it cannot do that.
--
-- A template is a DATE_FORMAT pattern in which ~ starts the other tokens, and ~t is a ~ of the text.
CREATE PROCEDURE serialno_print_template(
  p_series {{ text }}, p_number BIGINT, p_scope {{ text }}, v_day DATE, v_year_starts INT, OUT v_text {{ text }})
{{ traits }}
BEGIN
  DECLARE v_width, v_position, v_digit INT;
  DECLARE v_sum, v_seen INT DEFAULT 0;
  DECLARE v_year INT DEFAULT YEAR(v_day) - (MONTH(v_day) < v_year_starts);
  SELECT MAX(template), MAX(width) INTO v_text, v_width
  FROM serialno_series WHERE name = p_series AND template <> '';
  IF v_text IS NULL THEN
    CALL serialno_fail('22023', 'the format of series ? is not installed. Run serialno migrate.', p_series);
  END IF;

  SET v_text = DATE_FORMAT(v_day, v_text),
    v_text = REPLACE(v_text, '~n', LPAD(p_number, GREATEST(v_width, LENGTH(p_number)), '0')),
    v_text = REPLACE(v_text, '~q', (MONTH(v_day) + 12 - v_year_starts) MOD 12 DIV 3 + 1),
    v_text = REPLACE(v_text, '~F', LPAD(v_year, 4, '0')),
    v_text = REPLACE(v_text, '~f', RIGHT(v_year, 2)),
    v_text = REPLACE(v_text, '~E', RIGHT(v_year + (v_year_starts > 1), 4)),
    v_text = REPLACE(v_text, '~e', RIGHT(v_year + (v_year_starts > 1), 2)),
    v_text = REPLACE(v_text, '~s', REPLACE(RTRIM(p_scope), '~', '~t')),
    v_position = LOCATE('~l', v_text) - 1;
  WHILE v_position > 0 DO
    SET v_digit = ASCII(MID(v_text, v_position, 1)) - 48, v_position = v_position - 1;
    IF v_digit BETWEEN 0 AND 9 THEN
      SET v_seen = v_seen + 1,
        v_sum = v_sum + IF(v_seen MOD 2, v_digit * 2 - (v_digit > 4) * 9, v_digit);
    END IF;
  END WHILE;
  SET v_text = REPLACE(REPLACE(v_text, '~l', (10 - v_sum MOD 10) MOD 10), '~t', '~');
END
