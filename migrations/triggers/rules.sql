{#- What becomes of a row of an attached table, in the SQL that both dialects share. -#}
{% import steps as db %}

{% macro check(checks) %}
  {% for check in checks %}
    {{ "IF" if loop.first else "ELSEIF" }} {{ check.when }} THEN
      {{ db.fail(check.refusal) }}
    {{ "END IF;" if loop.last else "" }}
  {% endfor %}
{% endmacro %}

{#- Sets v_scope, the scope's settings and v_day, for the row OLD or NEW. -#}
{% macro place(choice, row, reading=false) %}
  {% if choice[row].scope %}
    {{ db.set("v_scope", choice[row].scope) }}
  {% endif %}
  {% if choice[row].fold %}
    {{ db.spell(choice, choice[row].fold) }}
  {% endif %}
  {% if choice.configurable %}
    {{ db.read("v_key", "LEFT(" ~ choice[row].scope_shown ~ ", 200)") if reading }}
    {{ db.settings(choice, "v_key" if reading else choice.scope) }}
  {% endif %}
  {% if choice[row].day or choice.today and not reading %}
    {{ db.set("v_day", choice[row].day or choice.today) }}
  {% endif %}
{% endmacro %}

{#- Calls back where the row holds a number of the series, with v_key and v_number set. -#}
{% macro if_ours(choice, row) %}
  {{ place(choice, row, true) }}
  {{ db.read("v_number", "CASE WHEN " ~ choice[row].is_ours ~ " THEN 0 END") }}
  IF v_number IS NOT NULL THEN
    {{ db.read("v_number", choice[row].number) }}
    {% if choice[row].shown_fold %}
      {{ db.read("v_scope", choice[row].scope_shown) }}
      {{ db.spell(choice, choice[row].shown_fold) }}
    {% endif %}
    {{ db.read("v_key", choice[row].rows_key if choice[row].shown_fold else choice[row].key) }}
    {{ caller() }}
  END IF;
{% endmacro %}

{#- Whether the counter may have to follow what the new row holds. -#}
{% macro brings_number(column, event) -%}
  NOT {{ column.NEW.is_blank }}
  {%- if event == "update" %} AND ({{ column.is_changed }}
    {%- if column.is_placed_anew %} OR {{ column.is_placed_anew }} AND ({{ db.correcting() }}
      {%- for choice in column.choices if choice.OLD.date %} OR {{ "TRUE" if choice.chronological else choice.OLD.date ~ " IS NULL" }}{% endfor %})
    {%- endif %})
  {%- endif %}
{%- endmacro %}

{#- Whether own_numbers = "refuse" applies to such a row. -#}
{% macro is_uninvited(column, event) -%}
  NOT {{ db.correcting() }}{% if event == "update" %} AND {{ column.is_changed }}{% endif %}
{%- endmacro %}

{#- Keeps a number as it is, and sets v_due where an updated row is to get one. -#}
{% macro guard(column) %}
  {% set due = "v_due_" ~ column.n %}
  {% if not column.choices | selectattr("cycles") | list %}
    {#- If a proposal has been issued since, a row that takes it over may be its owner or may repeat it. #}
    {% call(key, number) db.if_proposed(column) %}
      IF {{ column.is_changed }} THEN
        {{ db.read_counter(key) }}
        IF v_number >= {{ number }} THEN
          {{ db.overtaken(column) }}
        END IF;
      END IF;
    {% endcall %}
  {% endif %}
  IF v_upserted THEN
    {{ db.set(column.NEW.value, column.OLD.value) }}
  END IF;
  IF {{ column.OLD.is_blank }} THEN
    {#- A row that was due all along has missed its turn, and waits for a backfill. #}
    IF {{ column.NEW.is_blank }} AND ({{ db.backfilling(column) }} OR {{ column.OLD.due }} = 0 {{ db.or_waiting(column) }}) THEN
      {{ db.set(due, column.NEW.due) }}
    END IF;
  ELSEIF v_upserted OR {{ column.is_changed }}{% if column.is_placed_anew %} OR {{ column.is_placed_anew }}{% endif %} THEN
    {{ db.set("v_guarded", "FALSE") }}
    IF v_upserted OR NOT {{ db.correcting() }} THEN
      {% for choice in column.choices %}
        {% call if_ours(choice, "OLD") %}
          {{ db.set("v_guarded", "TRUE") }}
          {{ refuse_move(choice) }}
        {% endcall %}
      {% endfor %}
      {{ db.set("v_guarded", "v_guarded OR " ~ column.OLD.due ~ " > 0") }}
    END IF;
    IF NOT v_guarded THEN
      IF v_upserted OR {{ column.NEW.is_blank }} THEN
        {{ db.set(due, column.NEW.due) }}
      END IF;
    ELSEIF {{ column.NEW.is_blank }} THEN
      {{ db.set(column.NEW.value, column.OLD.value) }}
    ELSEIF {{ column.is_changed }} THEN
      {{ db.fail(column.renumbered) }}
    END IF;
  END IF;
{% endmacro %}

{#- With the old row placed. A row that had no date had no period to leave. -#}
{% macro refuse_move(choice) %}
  {% if choice.OLD.scope or choice.period %}
    {{ db.set("v_old_scope", choice.scope) }}
    {{ db.set("v_old_period", choice.period or "NULL") }}
    {{ place(choice, "NEW", true) }}
    IF NOT {{ db.correcting() }} AND (v_old_scope <> {{ choice.scope }}
      {%- if choice.period %} OR v_old_period <> COALESCE({{ choice.period }}, ''){% endif %}) THEN
      {{ db.fail(choice.moved) }}
    END IF;
  {% endif %}
{% endmacro %}

{#- Sets v_key to the counter of a row that is due, or refuses the row. -#}
{% macro find_counter(choice) %}
  {{ place(choice, "NEW") }}
  {{ db.set("v_key", choice.key) }}
  {{ check(choice.key_checks) }}
{% endmacro %}

{#- Moves v_seen, a locked counter's last number, to where the row's other columns will leave it.
    Their own numbers are followed first, and then their proposals are confirmed in order. -#}
{% macro after_siblings(column) %}
  {% for n in column.siblings %}
    IF v_own_key_{{ n }} = v_key AND v_own_{{ n }} > v_seen THEN
      {{ db.set("v_seen", "v_own_" ~ n ~ " - MOD(v_own_" ~ n ~ " - v_seen, v_step)") }}
    END IF;
  {% endfor %}
  {% for n in column.siblings if n < column.n %}
    IF v_proposed_key_{{ n }} = v_key THEN
      {{ db.set("v_seen", "v_proposed_" ~ n) }}
    END IF;
  {% endfor %}
{% endmacro %}

{#- Sets v_number to the one after v_seen. -#}
{% macro step(choice) %}
  IF v_step < 1 THEN
    {{ db.fail(choice.stands_still) }}
  ELSEIF v_seen <= {{ choice.max }} - v_step THEN
    {{ db.set("v_number", "v_seen + v_step") }}
  ELSE
    {{ db.set("v_number", choice.start) if choice.cycles else db.fail(choice.used_up) }}
  END IF;
{% endmacro %}

{#- All that happens before a row is written. Rows that are due are numbered last, after the row's own numbers are known. -#}
{% macro before(table, event) %}
  {% for column in table.columns %}
    {% call db.unless_handled(column, event) %}
      {% if event == "update" %}
        {{ guard(column) }}
      {% else %}
        IF {{ column.NEW.is_blank }} THEN
          {{ db.set("v_due_" ~ column.n, column.NEW.due) }}
        END IF;
      {% endif %}
      IF v_due_{{ column.n }} = 0 AND {{ brings_number(column, event) }} THEN
        {% for choice in column.choices %}
          {% call if_ours(choice, "NEW") %}
            {{ db.own(column, choice, is_uninvited(column, event)) }}
            {% if column.siblings and not choice.cycles %}
              {{ db.set("v_own_key_" ~ column.n, "v_key") }}
              {{ db.set("v_own_" ~ column.n, "v_number") }}
            {% endif %}
          {% endcall %}
        {% endfor %}
      END IF;
    {% endcall %}
  {% endfor %}
  {% for column in table.columns %}
    {% for choice in column.choices %}
      IF v_due_{{ column.n }} = {{ choice.n }} {{ db.and_not_restored(event) }} THEN
        {{ find_counter(choice) }}
        {% call db.give(column, choice, event, check(choice.number_checks)) %}
          {{ after_siblings(column) }}
          {{ step(choice) }}
          {% if column.siblings %}
            {{ db.set("v_proposed_key_" ~ column.n, "v_key") }}
            {{ db.set("v_proposed_" ~ column.n, "v_number") }}
          {% endif %}
        {% endcall %}
      END IF;
    {% endfor %}
  {% endfor %}
{% endmacro %}
