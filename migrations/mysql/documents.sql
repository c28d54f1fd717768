-- The statements that the routines for formatted numbers share. `core` has their expressions.

{% import "mysql/macros.sql" as sql %}

-- The variables that `locate` sets.
{% macro variables() -%}
DECLARE p_key, v_format, v_prefix, v_zone {{ text }};
DECLARE v_resets VARCHAR(9);
DECLARE v_folding VARCHAR(64);
DECLARE v_year_starts INT;
DECLARE v_configurable, v_concurrent BOOLEAN;
DECLARE v_max BIGINT;
DECLARE v_day DATE
{%- endmacro %}

{% macro refuse_nulls(more) -%}
IF p_series IS NULL OR p_scope IS NULL{{ more }} THEN
  CALL serialno_fail('22004', 'cannot use series ?: an argument is null. Empty text means no scope.', p_series);
END IF
{%- endmacro %}

{% macro refuse_unknown(condition) -%}
IF {{ condition }} THEN
  CALL serialno_fail(IF(p_series IS NULL, '22004', '22023'),
    'there is no series ?. Define it in serialno.toml and run serialno apply.', p_series);
END IF
{%- endmacro %}

-- The key of p_series and p_scope on v_day.
{% macro key() -%}
CONCAT_WS(':', RTRIM(p_series), NULLIF(RTRIM(p_scope), ''), CASE v_resets
{% for it in core.periods %}
  WHEN '{{ it.reset }}' THEN {{ it.of_day }}
{% endfor %}
END)
{%- endmacro %}

-- Gives p_scope its one spelling, where an attached column takes several as equal.
{% macro spell(recording) -%}
IF v_folding IS NOT NULL AND p_scope <> '' THEN
  BEGIN
    DECLARE v_fold VARBINARY(32);
    {{ call_either("serialno_folds", "v_folding, p_scope, v_fold", "v_fold IS NULL") }};
    IF v_fold IS NULL THEN
      CALL serialno_fail('22023', 'the collation of series ? is not installed. Run serialno migrate.', p_series);
    ELSEIF LENGTH(v_fold) THEN
{% if recording %}
      SET p_series = RTRIM(p_series), p_scope = RTRIM(p_scope);
      CALL serialno_spell(p_series, v_fold, p_scope);
{% else %}
      SELECT IFNULL(MAX(scope), p_scope) INTO p_scope FROM serialno_spellings WHERE series = p_series AND fold = v_fold;
{% endif %}
    END IF;
  END;
END IF
{%- endmacro %}

-- Finds the counter of p_series and p_scope at p_at, and how its numbers are printed. With `locks`
-- that stays true until the transaction ends.
{% macro locate(locks) -%}
{{ refuse_nulls(" OR p_at IS NULL") }};
BEGIN
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
  {{ newest }} SELECT format, resets, time_zone, year_starts, prefix, folding, configurable, max_no, {{ sql.is_concurrent("mode") }}
  INTO v_format, v_resets, v_zone, v_year_starts, v_prefix, v_folding, v_configurable, v_max, v_concurrent
  FROM serialno_series WHERE name = p_series AND revision > 0{{ " LOCK IN SHARE MODE" if locks else "" }};
END;
{{ refuse_unknown("v_resets IS NULL") }};
{{ spell(locks) }};
IF v_configurable THEN
  BEGIN
    DECLARE v_own_prefix, v_own_zone {{ text }};
    DECLARE v_past {{ long_text }};
    DECLARE v_own_year_starts INT;
{% if locks %}
    CALL serialno_setting(p_series, p_scope, v_own_prefix, v_own_zone, v_own_year_starts, v_past);
{% else %}
    {{ read_settings("v_own_prefix, v_own_zone, v_own_year_starts, v_past") }};
{% endif %}
    SET v_prefix = IFNULL(v_own_prefix, v_prefix), v_zone = IFNULL(v_own_zone, v_zone),
      v_year_starts = IFNULL(v_own_year_starts, v_year_starts);
  END;
END IF;
CALL serialno_day(p_at, v_zone, v_day);
IF v_day IS NULL THEN
  CALL serialno_fail('22023', '? is not a date. Write it as 2027-01-31 or 2027-01-31 15:30:00+09:00.', p_at);
END IF;
SET p_key = {{ key() }}
{%- endmacro %}

{% macro read_settings(into) -%}
SELECT MAX(prefix), MAX(time_zone), MAX(year_starts), MAX(past_prefixes) INTO {{ into }}
FROM serialno_settings WHERE series = p_series AND scope = p_scope
{%- endmacro %}

{% macro print(number) -%}
CALL serialno_print(p_series, v_format, {{ number }}, p_scope, v_day, v_prefix, v_year_starts, v_text)
{%- endmacro %}

{% macro refuse(refusals) -%}
{% for it in refusals %}
IF {{ it.when }} THEN
  CALL serialno_fail('{{ it.state }}', {{ it.message }}, p_series);
END IF;
{% endfor %}
{%- endmacro %}

-- Sets v_text where p_format is one of `formats`, a search tree. It halves, since each test costs a statement.
{% macro print_any(formats) -%}
{% if formats.below is defined %}
IF CAST(p_format AS BINARY) < CAST({{ formats.from }} AS BINARY) THEN
{{ print_any(formats.below) }};
ELSE
{{ print_any(formats.above) }};
END IF
{%- else %}
IF CAST(p_format AS BINARY) = CAST({{ formats.format }} AS BINARY) THEN
{{ refuse(formats.refusals) }}
  SET v_text = {{ formats.printed }};
END IF
{%- endif %}
{%- endmacro %}

-- Calls one of two equal procedures that are compiled from the series, and the other if `untouched`
-- still holds. They are replaced one after the other, so one is always there.
{% macro call_either(name, arguments, untouched) -%}
BEGIN
  DECLARE CONTINUE HANDLER FOR 1305 BEGIN END;
  CALL {{ name }}_a({{ arguments }});
  IF {{ untouched }} THEN
    CALL {{ name }}_b({{ arguments }});
  END IF;
END
{%- endmacro %}

{% macro print_parameters() -%}
p_series {{ text }}, p_format {{ text }}, p_number BIGINT, p_scope {{ text }}, v_day DATE,
  v_prefix {{ text }}, v_year_starts INT, OUT v_text {{ text }}
{%- endmacro %}

{% macro choice_parameters() -%}
p_series {{ text }}, p_scope {{ text }}, p_prefix {{ text }}, p_zone {{ text }}, p_year_starts BIGINT, p_next BIGINT
{%- endmacro %}
