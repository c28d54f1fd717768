{#- The body of a BEFORE trigger: it guards numbers, and proposes one to a row that is due. -#}
{% import steps as db %}
{% import "triggers/rules.sql" as rules %}
filling: BEGIN
{% set first = table.columns[0] %}
{% if event == "insert" and table.columns | length == 1 and first.choices | length == 1 and first.choices[0].print_of %}
  {{ db.give_again(first, first.choices[0], false) }}
  {{ db.give_again(first, first.choices[0], true) if is_unique else "" }}
{% endif %}
BEGIN
  {{ db.declare(table) }}
  DECLARE v_seen, v_step BIGINT;
  DECLARE v_goes_on, v_alone BOOLEAN;
  {% if event == "update" %}
    DECLARE v_upserted, v_guarded BOOLEAN;
    DECLARE v_old_scope, v_old_period VARCHAR(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  {% endif %}
  {% for column in table.columns %}
    DECLARE v_due_{{ column.n }} INT DEFAULT 0;
    {% if column.siblings %}
      DECLARE v_own_key_{{ column.n }}, v_proposed_key_{{ column.n }} VARCHAR(191) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
      DECLARE v_own_{{ column.n }}, v_proposed_{{ column.n }} BIGINT;
    {% endif %}
  {% endfor %}
  {% if event == "insert" %}
    IF NOT ({{ db.restoring() }}) THEN
      {{ rules.before(table, event) }}
    END IF;
  {% else %}
    {{ rules.before(table, event) }}
  {% endif %}
END;
END
