{% import "mysql/macros.sql" as sql %}
-- Records that a counter is new, where that fixes its scope's fiscal year. serialno_configure can
-- then tell that its snapshot is too old, without locking the gap in which other scopes' counters go.
CREATE PROCEDURE serialno_created(p_key {{ text }})
{{ traits }}
BEGIN
  DECLARE v_fixes_year BOOLEAN;
  DECLARE EXIT HANDLER FOR 1142 BEGIN END;
  {{ newest }} SELECT MAX(configurable AND resets IN ('yearly', 'quarterly')) INTO v_fixes_year
  FROM {{ sql.its_series() }};
  IF v_fixes_year THEN
    SET p_key = LEFT(p_key, CHAR_LENGTH(p_key) - LOCATE(':', REVERSE(p_key)));
    {{ newest }} UPDATE serialno_guards SET changes = changes + 1 WHERE guard = {{ sql.tally("p_key") }};
  END IF;
END
