{#- The body of an AFTER trigger: the row is stored, so its counters follow it. -#}
{% import steps as db %}
{% import "triggers/rules.sql" as rules %}

{% macro raise_latest_day() %}
  {{ newest }} INSERT INTO serialno_latest_day (`key`, day) VALUES (v_key, v_day)
  ON DUPLICATE KEY UPDATE day = GREATEST(day, v_day);
{% endmacro %}

{% macro follow(column, choice) %}
  {% if choice.refuses_own %}
    IF {{ rules.is_uninvited(column, event) }} THEN
      {{ db.fail(choice.own_number) }}
    END IF;
  {% endif %}
  {% if choice.cycles %}
    BEGIN END;
  {% elif choice.is_gapless %}
    {{ db.pass(choice, "v_key", "v_number") }}
    {#- A later trigger may have written it over a proposal, which the counter has then passed. #}
    IF CAST(v_key AS BINARY) = CAST({{ db.note(column, "key") }} AS BINARY) AND v_number >= {{ db.note(column, "number") }} THEN
      SET {{ db.note(column, "number") }} = NULL;
    END IF;
  {% else %}
    CALL serialno_pass(v_key, v_number);
  {% endif %}
  {% if choice.chronological %}
    IF v_day IS NOT NULL THEN
      {{ raise_latest_day() }}
    END IF;
  {% endif %}
{% endmacro %}

{% macro confirm(column) %}
  {% set number = "CAST(" ~ db.note(column, "number") ~ " AS SIGNED)" %}
  {{ newest }} INSERT INTO `sequence` (`key`, current_no, step) VALUES ({{ db.note(column, "key") }}, LAST_INSERT_ID(0), 1)
  ON DUPLICATE KEY UPDATE current_no = IF(
    LAST_INSERT_ID(current_no = IFNULL(CAST({{ db.note(column, "seen") }} AS SIGNED), {{ number }} - step)), {{ number }}, current_no);
  IF NOT LAST_INSERT_ID() THEN
    {{ db.overtaken(column) }}
  END IF;
  SET {{ db.note(column, "number") }} = NULL;
  {% if column.is_chronological %}
    IF {{ db.note(column, "ordered") }} THEN
      BEGIN
        DECLARE v_key VARCHAR(191) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT {{ db.note(column, "key") }};
        DECLARE v_day, v_latest DATE DEFAULT {{ db.note(column, "day") }};
        {{ raise_latest_day() }}
        {{ newest }} SELECT day INTO v_latest FROM serialno_latest_day WHERE `key` = v_key FOR UPDATE;
        IF v_latest > v_day THEN
          {{ db.fail(column.backdated) }}
        END IF;
      END;
    END IF;
  {% endif %}
{% endmacro %}

BEGIN
  {% for column in table.columns %}
    IF {{ db.is_filled(column) }} IS NOT TRUE THEN
      IF {{ rules.brings_number(column, event) }}{% if event == "insert" %} AND NOT ({{ db.restoring() }}){% endif %} THEN
        BEGIN
          {{ db.declare(table) }}
          {% for choice in column.choices %}
            {% call rules.if_ours(choice, "NEW") %}
              {{ follow(column, choice) }}
            {% endcall %}
          {% endfor %}
        END;
      END IF;
    END IF;
  {% endfor %}
  {#- A later trigger may have dressed the number up or wiped it out. It is spent all the same. #}
  {% for column in table.columns %}
    IF {{ db.has_note(column) }} AND {{ db.note(column, "number") }} IS NOT NULL THEN
      {{ confirm(column) }}
    END IF;
  {% endfor %}
END
