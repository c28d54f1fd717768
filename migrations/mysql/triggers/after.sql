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
  CALL serialno_pass(v_key, v_number);
  {% if choice.chronological %}
    IF v_day IS NOT NULL THEN
      {{ raise_latest_day() }}
    END IF;
  {% endif %}
{% endmacro %}

{% macro confirm(column) %}
  BEGIN
    {#- A null is how the upsert says that the counter has moved since the proposal. #}
    DECLARE EXIT HANDLER FOR 1048
    BEGIN
      DECLARE v_text VARCHAR(40) CHARACTER SET utf8mb4 DEFAULT LEFT({{ column.NEW.value }}, 40);
      {{ db.fail(column.overtaken) }}
    END;
    {{ newest }} INSERT INTO `sequence` (`key`, current_no, step)
    VALUES ({{ db.note(column, "key") }}, {{ db.note(column, "number") }}, {{ db.note(column, "step") }})
    ON DUPLICATE KEY UPDATE
      current_no = IF(current_no = CAST({{ db.note(column, "seen") }} AS SIGNED), CAST({{ db.note(column, "number") }} AS SIGNED), NULL);
  END;
  SET {{ db.note(column, "number") }} = NULL;
  {% if column.is_chronological %}
    IF {{ db.note(column, "day") }} IS NOT NULL THEN
      SET v_key = {{ db.note(column, "key") }}, v_day = {{ db.note(column, "day") }};
      {{ raise_latest_day() }}
      {{ newest }} SELECT day INTO v_latest FROM serialno_latest_day WHERE `key` = v_key FOR UPDATE;
      IF v_latest > v_day THEN
        {{ db.fail(column.backdated) }}
      END IF;
    END IF;
  {% endif %}
{% endmacro %}

BEGIN
  {{ db.declare(table) }}
  {% if table.is_chronological %}
    DECLARE v_latest DATE;
  {% endif %}
  {% for column in table.columns %}
    IF {{ db.is_filled(column) }} IS NOT TRUE AND {{ rules.brings_number(column, event) }}
      {%- if event == "insert" %} AND NOT ({{ db.restoring() }}){% endif %}

    THEN
      {% for choice in column.choices %}
        {% call rules.if_ours(choice, "NEW") %}
          {{ follow(column, choice) }}
        {% endcall %}
      {% endfor %}
    END IF;
  {% endfor %}
  {#- A later trigger may have dressed the number up. It is spent all the same. #}
  {% for column in table.columns %}
    IF {{ db.has_note(column) }} AND {{ db.note(column, "number") }} IS NOT NULL AND NOT {{ column.NEW.is_blank }} THEN
      {{ confirm(column) }}
    END IF;
  {% endfor %}
END
