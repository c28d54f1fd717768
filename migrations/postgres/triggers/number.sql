{#- The function that numbers one row at commit. -#}
{% import steps as db %}
{% import "triggers/rules.sql" as rules %}
(p_row serialno_triggers.queue) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  {{ db.declare(table) }}
  v_latest date;
BEGIN
  v_key := p_row.key;
  v_scope := p_row.scope;
  v_day := p_row.day;
  {% for column in table.columns %}
    {% for choice in column.choices if choice.at_commit %}
      IF p_row.col = {{ column.tag }} AND p_row.choice = {{ choice.n }} THEN
        {% if choice.configurable %}
          {{ db.settings(choice, choice.scope) }}
        {% endif %}
        {#- All that can be done before the counter is locked spares its other callers a wait. #}
        PERFORM set_config('serialno.numbering', '{{ column.tag }} ' || p_row.relation::text || p_row.address::text, true);
        v_number := serialno.take(v_key, {{ choice.digest }});
        {{ rules.check(choice.number_checks) }}
        {% if choice.chronological %}
          {{ db.keep_order(column) }}
        {% endif %}
        IF serialno_triggers.write_{{ table.id }}(p_row.relation, p_row.address, {{ column.literal }}, {{ choice.print }}) IS NOT TRUE THEN
          {{ db.fail(choice.not_kept) }}
        END IF;
      END IF;
    {% endfor %}
  {% endfor %}
END
$$
