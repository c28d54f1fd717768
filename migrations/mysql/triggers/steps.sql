{#- The steps that the rules are made of, in MySQL's words.

    A BEFORE trigger leaves the AFTER trigger a note for each column that it fills, in user variables:

      _at      the statement's time, or null where there is no note
      _by      the event, the version of the triggers, and the row's date and scope
      _text    what the column was given
      _number  the number, for as long as it is only proposed
      _seen    the counter's last number then, or null if that was a step below
      _key, _scope, _day   the row's counter
      _ordered whether its series is chronological
      _looked  when the AFTER trigger was last seen to exist
      _queued  when a counter was last found missing

    A statement opens every table and routine that its triggers name, even in a branch that it skips.
    So a gapless counter is locked and moved here, and not by calls.

    A trigger cannot write its own table, so one note for a column is enough. All versions of the
    triggers share it, because two are in place while one replaces the other. -#}

{% import "mysql/macros.sql" as sql %}

{% macro note(column, part) %}@serialno_{{ column.tag }}_{{ part }}{% endmacro %}

{% macro set(variable, value) %}SET {{ variable }} = {{ value }};{% endmacro %}

{#- MariaDB and MySQL 5.7 also work out the parts of a CASE that do not apply. SET and IF make errors of their warnings. -#}
{% macro read(variable, value) %}SELECT {{ value }} INTO {{ variable }};{% endmacro %}

{#- MySQL allows a message 128 characters, of which the reason is the last. -#}
{% macro fail(refusal) %}
  {% if mariadb %}
    SET @serialno_refusal = LEFT(CONCAT({{ refusal.message }}, '. ', {{ refusal.hint }}), 500);
  {% else %}
    SET @serialno_refusal = RIGHT({{ refusal.message }}, 128);
  {% endif %}
  SIGNAL SQLSTATE '{{ refusal.state }}' SET MESSAGE_TEXT = @serialno_refusal;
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
    AND LEFT({{ note(column, "by") }}, 1) = '{{ event[0] }}' AND LOCATE('{{ stem }}', {{ note(column, "by") }}) <> 2) IS NOT TRUE
  THEN
    {% if event == "update" %}
      SET v_upserted = ({{ is_filled(column) }} AND LEFT({{ note(column, "by") }}, 1) = 'i') IS TRUE;
    {% endif %}
    SET v_goes_on = {{ has_note(column) }}, {{ note(column, "at") }} = NULL;
    {{ caller() }}
  END IF;
{% endmacro %}

{#- Calls back with a key and a number, where the new row holds what a dropped insert was proposed. -#}
{% macro if_proposed(column) %}
  IF v_upserted AND {{ note(column, "number") }} IS NOT NULL THEN
    SET v_key = {{ note(column, "key") }};
    {{ caller("v_key", "CAST(" ~ note(column, "number") ~ " AS SIGNED)") }}
  END IF;
{% endmacro %}

{% macro read_counter(key) %}
  {{ newest }} SELECT MAX(current_no) INTO v_number FROM `sequence` WHERE `key` = {{ key }} FOR UPDATE;
{% endmacro %}

{% macro overtaken(column) %}
  BEGIN
    DECLARE v_text VARCHAR(40) CHARACTER SET utf8mb4 DEFAULT LEFT({{ column.NEW.value }}, 40);
    {{ fail(column.overtaken) }}
  END;
{% endmacro %}

{% macro spell(choice, fold) %}
  SET v_fold = {{ fold }};
  {{ sql.spell(choice.series, "v_scope", "v_key") }};
{% endmacro %}

{% macro settings(choice, scope) %}
  CALL serialno_setting({{ choice.series }}, {{ scope }}, v_prefix, v_zone, v_year_starts, v_past_prefixes);
{% endmacro %}

{#- Locks the counter of `key`, which it creates just before its start if there is none. LAST_INSERT_ID()
    is then its next number, or 0 unless that is one usual step up. The server restores it after the trigger. -#}
{% macro claim(choice, key, prefix=newest) %}
  {{ prefix }} INSERT INTO `sequence` (`key`, current_no, step)
  VALUES ({{ key }}, IF(LAST_INSERT_ID(0), NULL, {{ choice.start }} - {{ choice.step }}), {{ choice.step }})
  ON DUPLICATE KEY UPDATE step = IF(LAST_INSERT_ID(
    IF(step = {{ choice.step }} AND current_no BETWEEN 0 AND {{ choice.max }} - {{ choice.step }}, current_no + step, 0)), step, step);
{% endmacro %}

{#- As claim, with those who may be creating the counter queued on its guard. A statement's later rows go
    without the look, which costs more than all the rest: one that takes several counters can deadlock anyway. -#}
{% macro lock(column, choice) %}
  IF {{ "TRUE" if choice.configurable else "v_goes_on IS NOT TRUE" }} THEN
    IF NOT {{ sql.is_writable() }} THEN
      {{ fail(choice.read_only) }}
    ELSEIF serialno_find(v_key) IS NULL THEN
      SET {{ note(column, "queued") }} = @@timestamp;
      {{ newest }} SELECT COUNT(*) INTO v_seen FROM serialno_series
      WHERE name = {{ choice.series }} AND revision > 0 AND resets = '{{ choice.reset }}' LOCK IN SHARE MODE;
      IF v_seen = 0 THEN
        {{ fail(choice.undefined) }}
      END IF;
      {{ newest }} SELECT COUNT(*) INTO v_seen FROM serialno_guards WHERE guard = {{ sql.guard("v_key") }} FOR UPDATE;
      {#- On MySQL 5.7 the second claim widens the creator's lock, before anyone waits for it. #}
      {{ claim(choice, "v_key") }}
      {% if choice.configurable %}
        IF LAST_INSERT_ID() = 0 THEN
          CALL serialno_created(v_key);
        END IF;
      {% endif %}
    END IF;
  END IF;
  {{ claim(choice, "v_key") }}
{% endmacro %}

{#- Moves a locked counter past a number that it did not issue, by whole steps. -#}
{% macro pass(choice, key, number) %}
  {{ newest }} INSERT INTO `sequence` (`key`, current_no, step)
  VALUES ({{ key }}, {{ past(number, "(" ~ choice.start ~ " - " ~ choice.step ~ ")", choice.step) }}, {{ choice.step }})
  ON DUPLICATE KEY UPDATE current_no = {{ past(number, "current_no", "GREATEST(step, 1)") }};
{% endmacro %}

{% macro past(number, last, step) -%}
  IF({{ number }} > {{ last }}, {{ number }} - ({{ number }} - {{ last }}) MOD {{ step }}, {{ last }})
{%- endmacro %}

{#- Whoever holds a gapless counter may be about to store the same number. -#}
{% macro own(column, choice, is_uninvited) %}
  {% if choice.is_gapless and not choice.cycles %}
    {{ lock(column, choice) }}
  {% else %}
    BEGIN END;
  {% endif %}
{% endmacro %}

{#- Without the AFTER trigger, every row would be proposed the same number. Each statement looks for it.
    That is slow, so under a unique index a connection that has seen its last proposal confirmed looks once
    a second. Where it is missing, v_alone is set, and a proposal that it left is taken after all. -#}
{% macro watch(column, choice, event) %}
  {% set end = "inserted" if event == "insert" else "updated" %}
  {% set lookup = "information_schema.triggers WHERE event_object_schema = DATABASE()" %}
  IF NOT {{ has_looked(column) }} THEN
    SELECT COUNT(*) = 0 INTO v_alone FROM {{ lookup }} AND event_object_table = {{ table_name }} AND trigger_name LIKE 'serialno%{{ end }}';
    IF v_alone THEN
      {#- The table may have been renamed. This look is slower. #}
      SELECT COUNT(*) = 0 INTO v_alone FROM {{ lookup }} AND trigger_name = '{{ stem }}_{{ end }}';
    END IF;
    SET {{ note(column, "looked") }} = IF(v_alone, NULL, @@timestamp);
    IF v_alone AND {{ note(column, "number") }} IS NOT NULL THEN
      SET v_number = {{ note(column, "number") }};
      {{ pass(choice, note(column, "key"), "v_number") }}
    END IF;
  END IF;
{% endmacro %}

{% macro has_looked(column) -%}
  ((@@timestamp - {{ note(column, "looked") }} BETWEEN 0 AND ({{ note(column, "number") ~ " IS NULL" if is_unique else 0 }})) IS TRUE)
{%- endmacro %}

{#- Fills the column. The caller's block steps from v_seen to v_number. -#}
{% macro give(column, choice, event, number_checks) %}
  {% if event == "insert" %}
    {#- A dump sets both for as long as it runs. It may be a restore, or an import. #}
    IF @serialno_restoring IS NULL AND NOT @@foreign_key_checks AND @OLD_FOREIGN_KEY_CHECKS THEN
      {{ fail(choice.restored) }}
    END IF;
  {% endif %}
  {% if choice.is_gapless %}
    {{ watch(column, choice, event) }}
    {{ lock(column, choice) }}
    SET v_number = {{ "0" if column.siblings else "LAST_INSERT_ID()" }}, v_seen = NULL;
    IF v_number = 0 THEN
      {{ newest }} SELECT current_no, step INTO v_seen, v_step FROM `sequence` WHERE `key` = v_key FOR UPDATE;
      {{ caller() }}
    END IF;
  {% else %}
    CALL serialno_draw(v_key, v_number);
  {% endif %}
  {{ number_checks }}
  SET {{ column.NEW.value }} = {{ choice.print }};
  {% if choice.is_gapless %}
    IF v_alone THEN
      {{ newest }} UPDATE `sequence` SET current_no = v_number WHERE `key` = v_key;
    END IF;
  {% endif %}
  SELECT @@timestamp, {{ signature(choice, event) }}, {{ column.NEW.value }}, {{ "v_number" if choice.is_gapless else "NULL" }},
    v_seen, v_key, v_scope, v_day, {{ "TRUE" if choice.chronological else "FALSE" }}
  INTO {% for part in ["at", "by", "text", "number", "seen", "key", "scope", "day", "ordered"] -%}
    {{ note(column, part) }}{{ ";" if loop.last else ", " }}
  {%- endfor %}

{% endmacro %}

{#- What decides a row's counter and checks. A day begins with a minute, and a timestamp is shown in the connection's zone. -#}
{% macro signature(choice, event) -%}
  CAST(CONCAT('{{ event[0] }}{{ stem }}'
  {%- for value in [choice.NEW.date, choice.NEW.raw_scope, choice.today and "@@timestamp DIV 60", choice.is_instant and "@@time_zone"] if value -%}
    , ' ', {{ value }}
  {%- endfor %}) AS BINARY)
{%- endmacro %}

{#- A row like the connection's last one passes the same checks, and only needs its number. In a later
    statement that holds for as long as the look for the AFTER trigger does, under ordinary settings, and
    unless the counter is so new that a rollback may have taken it away. -#}
{% macro give_again(column, choice, is_later) %}
  IF {{ has_looked(column) if is_later else has_note(column) }}
    AND {{ note(column, "by") }} = {{ signature(choice, "insert") }} AND {{ column.NEW.is_blank }}
    AND {{ note(column, "seen") }} IS NULL AND {{ note(column, "number") }} IS NULL
    {% if is_later %}
      AND @serialno_restoring IS NULL AND @@foreign_key_checks AND {{ sql.is_writable() }}
      AND @@timestamp - IFNULL({{ note(column, "queued") }}, 0) > 60
    {% endif %}
    {{ "AND " ~ column.NEW.due ~ " = 1" if column.NEW.due != "1" else "" }}
  THEN
    {{ claim(choice, note(column, "key"), newest if is_later else "") }}
    IF LAST_INSERT_ID() THEN
      SET {{ note(column, "number") }} = CAST(LAST_INSERT_ID() AS SIGNED);
      SET {{ column.NEW.value }} = {{ choice.print_of
        | replace("\u0001", "CAST(LAST_INSERT_ID() AS SIGNED)")
        | replace("\u0002", note(column, "scope"))
        | replace("\u0003", "CAST(" ~ note(column, "day") ~ " AS DATE)") }};
      SET {{ note(column, "text") }} = {{ column.NEW.value }}{{ ", " ~ note(column, "at") ~ " = @@timestamp" if is_later else "" }};
      LEAVE filling;
    END IF;
  END IF;
{% endmacro %}
