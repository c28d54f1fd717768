{#- The steps that the rules are made of, in MySQL's words.

    A BEFORE trigger leaves the AFTER trigger a note for each column that it fills, in user variables:

      _at      the statement's time, or null where there is no note
      _by      the event, and which version of the triggers wrote the note
      _text    what the column was given
      _number  the number, for as long as it is only proposed
      _key, _seen, _step   its counter, as it stood
      _day     the row's day, in a chronological attachment
      _looked  when the AFTER trigger was last looked for

    A trigger cannot write its own table, so one note for a column is enough. All versions of the
    triggers share it, because two are in place while one replaces the other. -#}

{% macro note(column, part) %}@serialno_{{ column.tag }}_{{ part }}{% endmacro %}

{% macro set(variable, value) %}SET {{ variable }} = {{ value }};{% endmacro %}

{#- MySQL allows a message 128 characters, of which the reason is the last. -#}
{% macro fail(refusal) %}
  {% if mariadb %}
    SET @serialno_refusal = LEFT(CONCAT({{ refusal.message }}, '. ', {{ refusal.hint }}), 500);
  {% else %}
    SET @serialno_refusal = RIGHT({{ refusal.message }}, 128);
  {% endif %}
  SIGNAL SQLSTATE '{{ refusal.state }}' SET MESSAGE_TEXT = @serialno_refusal;
{% endmacro %}

{% macro check(checks) %}
  {% for check in checks %}
    {{ "IF" if loop.first else "ELSEIF" }} {{ check.when }} THEN
      {{ fail(check.refusal) }}
    {{ "END IF;" if loop.last else "" }}
  {% endfor %}
{% endmacro %}

{% macro declare(table) %}
  DECLARE v_key VARCHAR(420) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_scope VARCHAR(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE v_number BIGINT;
  DECLARE v_day DATE;
  {% if table.folds %}
    DECLARE v_fold BINARY(32);
  {% endif %}
  {% if table.has_settings %}
    DECLARE v_prefix, v_zone VARCHAR(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
    DECLARE v_past_prefixes MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
    DECLARE v_year_starts INT;
  {% endif %}
{% endmacro %}

{% macro restoring() %}(@serialno_restoring <> 0) IS TRUE{% endmacro %}

{% macro correcting() %}((@serialno_correcting <> 0) IS TRUE){% endmacro %}

{#- A backfill names its column, so that it numbers no other. 1 stands for all. -#}
{% macro backfilling(column) %}(@serialno_backfilling IN (1, {{ column.tag }})) IS TRUE{% endmacro %}

{% macro or_waiting(column) %}{% endmacro %}

{% macro and_not_restored(event) %}{% endmacro %}

{% macro has_note(column) %}{{ note(column, "at") }} = @@timestamp{% endmacro %}

{#- Whether a trigger has put into the new row what it holds. -#}
{% macro is_filled(column) -%}
  ({{ has_note(column) }} AND CAST({{ note(column, "text") }} AS BINARY) = CAST({{ column.NEW.value }} AS BINARY))
{%- endmacro %}

{#- Of two versions of a trigger, the one that fills a column has the last word. -#}
{% macro unless_handled(column, event) %}
  IF ({{ is_filled(column) }}
    AND LEFT({{ note(column, "by") }}, 1) = '{{ event[0] }}' AND {{ note(column, "by") }} <> '{{ event[0] }}{{ stem }}') IS NOT TRUE
  THEN
    {% if event == "update" %}
      SET v_upserted = ({{ is_filled(column) }} AND LEFT({{ note(column, "by") }}, 1) = 'i') IS TRUE;
    {% endif %}
    SET {{ note(column, "at") }} = NULL;
    {{ caller() }}
  END IF;
{% endmacro %}

{#- The first spelling of a scope names its counters. -#}
{% macro spell(choice, fold) %}
  {% set spelling = "series = " ~ choice.series ~ " AND fold = v_fold" %}
  SET v_fold = {{ fold }};
  SELECT MAX(scope) INTO v_key FROM serialno_spellings AS known WHERE {{ spelling }};
  IF v_key IS NULL AND v_fold IS NOT NULL AND CHAR_LENGTH(v_scope) <= 191 THEN
    CALL serialno_guard(HEX(v_fold));
    {{ newest }} INSERT IGNORE INTO serialno_spellings (series, fold, scope) VALUES ({{ choice.series }}, v_fold, v_scope);
    {{ newest }} SELECT MAX(scope) INTO v_key FROM serialno_spellings WHERE {{ spelling }} LOCK IN SHARE MODE;
  END IF;
  SET v_scope = IFNULL(v_key, v_scope);
{% endmacro %}

{% macro settings(choice, scope) %}
  CALL serialno_setting({{ choice.series }}, {{ scope }}, v_prefix, v_zone, v_year_starts, v_past_prefixes);
{% endmacro %}

{#- Whoever holds a gapless counter may be about to store the same number. -#}
{% macro own(column, choice, is_uninvited) %}
  {% if choice.is_gapless and not choice.cycles %}
    CALL serialno_lock(v_key, v_seen, v_step);
  {% else %}
    BEGIN END;
  {% endif %}
{% endmacro %}

{#- Without the AFTER trigger, every row would be proposed the same number. Looking for it takes as long
    as an insert, so a connection that has seen its last proposal confirmed looks once a second.
    Where it is missing, v_alone is set, and a proposal that it left is taken after all. -#}
{% macro watch(column, event) %}
  {% set lookup %}information_schema.triggers WHERE trigger_name = '{{ stem }}_{{ "inserted" if event == "insert" else "updated" }}' AND event_object_schema = DATABASE(){% endset %}
  IF NOT {{ has_looked(column) }} THEN
    SELECT COUNT(*) = 0 INTO v_alone FROM {{ lookup }} AND event_object_table = {{ table_name }};
    IF v_alone THEN
      {#- The table may have been renamed. This look is slower. #}
      SELECT COUNT(*) = 0 INTO v_alone FROM {{ lookup }};
    END IF;
    SET {{ note(column, "looked") }} = IF(v_alone, NULL, @@timestamp);
    IF v_alone AND {{ note(column, "number") }} IS NOT NULL THEN
      CALL serialno_pass({{ note(column, "key") }}, {{ note(column, "number") }});
    END IF;
  END IF;
{% endmacro %}

{% macro has_looked(column) -%}
  ((@@timestamp - {{ note(column, "looked") }} BETWEEN 0 AND ({{ note(column, "number") }} IS NULL)) IS TRUE)
{%- endmacro %}

{#- Fills the column. The caller's block steps from v_seen to v_number. -#}
{% macro give(column, choice, event) %}
  {% if event == "insert" %}
    {#- A dump sets both for as long as it runs. It may be a restore, or an import. #}
    IF @serialno_restoring IS NULL AND NOT @@foreign_key_checks AND @OLD_FOREIGN_KEY_CHECKS THEN
      {{ fail(choice.restored) }}
    END IF;
  {% endif %}
  {% if choice.is_gapless %}
    {{ watch(column, event) if watches }}
    CALL serialno_lock(v_key, v_seen, v_step);
    SET v_seen = IFNULL(v_seen, {{ choice.start }} - v_step);
    {{ caller() }}
  {% else %}
    CALL serialno_draw(v_key, v_number);
  {% endif %}
  {{ check(choice.number_checks) }}
  SET {{ column.NEW.value }} = {{ choice.print }};
  {% if watches and choice.is_gapless %}
    IF v_alone THEN
      CALL serialno_put(v_key, v_number);
    END IF;
  {% endif %}
  SELECT @@timestamp, '{{ event[0] }}{{ stem }}', {{ column.NEW.value }},
    {{ "v_number, v_key, v_seen, v_step" if choice.is_gapless else "NULL, NULL, NULL, NULL" }}
    {%- if column.is_chronological %}, {{ "v_day" if choice.chronological else "NULL" }}{% endif %}

  INTO {% for part in ["at", "by", "text", "number", "key", "seen", "step"] + (["day"] if column.is_chronological else []) -%}
    {{ note(column, part) }}{{ ";" if loop.last else ", " }}
  {%- endfor %}

{% endmacro %}
