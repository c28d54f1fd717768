{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
-- Does what serialno_configure is asked to. Its caller undoes it if it fails.
{% macro check(choice) -%}
SET v_known = NULL;
{{ documents.call_either("serialno_choices", "p_series, p_scope, " ~ choice ~ ", v_shape, v_has_counters,
    v_upcoming, v_step, v_prefix, v_zone, v_year_starts, v_past, v_known", "v_known IS NULL") }};
IF v_known IS NULL THEN
  CALL serialno_fail('22023', 'the rules of series ? are not installed. Run serialno migrate.', p_series);
END IF
{%- endmacro %}

{% macro find_counters(lock) -%}
{{ newest }} SELECT COUNT(*) > 0 INTO v_has_counters FROM `sequence`
WHERE `key` = p_key OR v_resets <> 'never' AND `key` > CONCAT(p_key, ':') AND `key` < CONCAT(p_key, ';')
  AND LOCATE(':', `key`, CHAR_LENGTH(p_key) + 2) = 0 {{ lock }}
{%- endmacro %}
CREATE PROCEDURE serialno_choose({{ documents.choice_parameters() }})
{{ traits }}
choosing: BEGIN
  DECLARE p_key, v_shape, v_prefix, v_zone, v_series_zone {{ text }};
  DECLARE v_past {{ long_text }};
  DECLARE v_resets VARCHAR(9);
  DECLARE v_folding VARCHAR(64);
  DECLARE v_year_starts, v_series_year_starts INT;
  DECLARE v_start, v_step, v_last, v_upcoming, v_found BIGINT;
  DECLARE v_configurable, v_concurrent, v_known, v_has_counters, v_is_fresh BOOLEAN DEFAULT FALSE;
  DECLARE v_chooses BOOLEAN DEFAULT COALESCE(p_prefix, p_zone, p_year_starts) IS NOT NULL;
  DECLARE v_day DATE;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;

  {{ documents.refuse_nulls("") }};
  {{ sql.refuse_replica("p_series") }};
  {{ newest }} SELECT CONCAT_WS(':', name, resets, year_starts, max_no, format),
    resets, time_zone, year_starts, start_no, step, folding, configurable, mode = 'concurrent'
  INTO v_shape, v_resets, v_series_zone, v_series_year_starts, v_start, v_step, v_folding, v_configurable, v_concurrent
  FROM serialno_series WHERE name = p_series AND revision > 0 LOCK IN SHARE MODE;
  {{ documents.refuse_unknown("v_resets IS NULL") }};
  IF NOT v_configurable THEN
    CALL serialno_fail('22023',
      'cannot configure ?: the series is not configurable. Define it with configurable = true.', p_series);
  END IF;

  {{ documents.spell(true) }};

  -- This waits for the scope's callers.
  {{ newest }} SELECT COUNT(*) INTO v_found FROM serialno_guards WHERE guard = {{ sql.scope_gate() }} FOR UPDATE;
  IF NOT v_chooses THEN
    CALL serialno_setting(p_series, p_scope, v_prefix, v_zone, v_year_starts, v_past);
  ELSE
    {{ newest }} UPDATE serialno_guards SET changes = changes + 1 WHERE guard = {{ sql.scope_gate() }};
    -- With the row there, reading it locks no gap.
    {{ newest }} INSERT IGNORE INTO serialno_settings (series, scope) VALUES (RTRIM(p_series), RTRIM(p_scope));
    {{ newest }} {{ documents.read_settings("v_prefix, v_zone, v_year_starts, v_past") }} FOR UPDATE;
  END IF;
  IF p_year_starts <> IFNULL(v_year_starts, v_series_year_starts) THEN
    SET p_key = CONCAT_WS(':', RTRIM(p_series), NULLIF(RTRIM(p_scope), ''));
    {{ find_counters("") }};
    IF NOT v_has_counters THEN
      {{ newest }} SELECT MAX(changes) INTO v_found FROM serialno_guards AS gate
      WHERE guard = {{ sql.tally("p_key") }} LOCK IN SHARE MODE;
      SELECT MAX(changes) = v_found INTO v_is_fresh FROM serialno_guards AS seen WHERE guard = {{ sql.tally("p_key") }};
      IF v_is_fresh IS NOT TRUE THEN
        {{ find_counters("LOCK IN SHARE MODE") }};
      END IF;
    END IF;
  END IF;
  {{ check("p_prefix, p_zone, p_year_starts, NULL") }};
  IF v_chooses THEN
    {{ newest }} UPDATE serialno_settings
    SET prefix = v_prefix, time_zone = v_zone, year_starts = v_year_starts, past_prefixes = v_past
    WHERE series = p_series AND scope = p_scope;
  END IF;
  IF p_next IS NULL THEN
    LEAVE choosing;
  END IF;

  CALL serialno_in_zone(UTC_TIMESTAMP(), IFNULL(v_zone, v_series_zone), v_day);
  SET v_year_starts = IFNULL(v_year_starts, v_series_year_starts);
  SET p_key = {{ documents.key() }};
  SELECT COUNT(*) INTO v_found FROM `sequence` WHERE `key` = p_key;
  -- A counter that has issued nothing is not made, since it would fix the scope's year.
  IF p_next = v_start AND v_found = 0 THEN
    LEAVE choosing;
  ELSEIF v_concurrent THEN
    {{ sql.close_gate() }};
  END IF;
  {{ sql.claim() }};
  {{ newest }} SELECT {{ sql.after("v_last", "v_step") }} INTO v_upcoming FROM {{ sql.its_series() }};
  {{ check("NULL, NULL, NULL, p_next") }};
  IF p_next > v_upcoming OR v_last IS NULL THEN
    {{ sql.settle("p_next - v_step") }};
  END IF;
  IF p_next > v_upcoming THEN
    INSERT INTO serialno_voided (`key`, first_no, last_no, reason, voided_by, voided_at)
    VALUES (p_key, v_upcoming, p_next - v_step, {{ core.passed_over }}, CURRENT_USER(), UTC_TIMESTAMP(6));
  END IF;
  IF v_concurrent THEN
    CALL serialno_empty_lanes(p_key);
  END IF;
END
