{#- The steps that the rules are made of, in PL/pgSQL.

    The BEFORE trigger leaves a note in a setting, and the WHEN clause of the AFTER trigger carries it
    out right after the row is stored. A clause that read the row's columns would keep their types
    from changing, and one that read the whole row would fetch its long values.

    The note is an array: what is being done to the row, the statement's time, the row's old address,
    and these for each column:

      kind     proposed, taken, waits (for the commit), own or refused
      choice   which of the column's series
      key, number, scope, day
      seen     the last number of the counter, when the next was proposed
      text     what the column was given, or why it is refused
      place    the row's place in the queue for the commit, if it had one

    An update of a partitioned table adds the row's likeness. A note that was never carried out is
    kept once more, as displaced: its upsert may still be under way around the insert that replaces it. -#}

{% from "postgres/routines/macros.sql" import queue, slot %}

{% set parts = ["kind", "choice", "key", "number", "seen", "scope", "day", "text", "place"] %}

{% macro part(column, name, note="v_note") -%}
  {{ note }}[{% for it in parts %}{{ 3 + (column.n - 1) * parts | length + loop.index if it == name else "" }}{% endfor %}]
{%- endmacro %}

{#- Each depth of triggers has its own, since a trigger may write its own table. -#}
{% macro note_name(table, depth="pg_trigger_depth() - 1") -%}
  'serialno.note_{{ table.id }}_' || ({{ depth }})::text
{%- endmacro %}

{% macro statement_time() %}date_part('epoch', statement_timestamp())::text{% endmacro %}

{% macro old_address() %}TG_RELID::text || OLD.ctid::text{% endmacro %}

{% macro set(variable, value) %}{{ variable }} := {{ value }};{% endmacro %}

{% macro read(variable, value) %}{{ set(variable, value) }}{% endmacro %}

{% macro fail(refusal) %}
  RAISE SQLSTATE '{{ refusal.state }}' USING MESSAGE = {{ refusal.message }}, HINT = {{ refusal.hint }};
{% endmacro %}

{% macro declare(table) %}
  v_key text COLLATE "C";
  v_scope text COLLATE "C";
  v_number bigint;
  v_day date;
  {% if table.has_settings %}
    v_prefix text;
    v_past_prefixes text[];
    v_zone text;
    v_year_starts integer;
  {% endif %}
{% endmacro %}

{% macro correcting() %}(NULLIF(current_setting('serialno.correcting', true), '')::boolean IS TRUE){% endmacro %}

{#- A backfill names its column, so that it numbers no other. -#}
{% macro backfilling(column) -%}
  (current_setting('serialno.backfilling', true) IN ('on', '{{ column.tag }}')) IS TRUE
{%- endmacro %}

{% macro or_waiting(column) %}{% if column.waits %}OR v_place_{{ column.n }} IS NOT NULL{% endif %}{% endmacro %}

{% macro and_not_restored(event) %}{% if event == "insert" %}AND v_restore IS DISTINCT FROM 'follow'{% endif %}{% endmacro %}

{#- Whether the new row holds what that note's insert was given. -#}
{% macro is_copied(column, note) -%}
  {{ note }}[1] = 'insert' AND {{ note }}[2] = {{ statement_time() }}
    AND {{ part(column, "kind", note) }} IN ('proposed', 'taken') AND {{ part(column, "text", note) }} = {{ column.NEW.text }}
{%- endmacro %}

{#- Calls back with a key and a number, where the new row holds what a dropped insert was proposed. -#}
{% macro if_proposed(column) %}
  {% for note in ["v_note", "v_displaced"] %}
    IF {{ is_copied(column, note) }} AND {{ part(column, "kind", note) }} = 'proposed'
      {%- if not loop.first %} AND NOT v_upserted
        {%- for choice in column.choices if choice.NEW.scope %} AND {{ part(column, "scope", note) }} = {{ choice.NEW.scope }}{% endfor %}
      {%- endif %}

    THEN
      {{ caller(part(column, "key", note), part(column, "number", note) ~ "::bigint") }}
    END IF;
  {% endfor %}
{% endmacro %}

{% macro read_counter(key) %}
  SELECT c.current_no INTO v_number FROM serialno.sequence c WHERE c.key = {{ key }};
{% endmacro %}

{% macro overtaken(column) %}
  v_text := {{ column.NEW.text }};
  {{ fail(column.overtaken) }}
{% endmacro %}

{#- What tells a row that changes partition from the next one, should a trigger drop it on the way. -#}
{% macro likeness(table) -%}
  ARRAY[{% for column in table.columns %}{{ column.NEW.text }}, ({{ column.NEW.due }})::text{{ "" if loop.last else ", " }}{% endfor %}]::text
{%- endmacro %}

{% macro unless_handled(column, event) %}
  {% if event == "update" %}
    v_upserted := ({{ is_copied(column, "v_note") }}) IS TRUE;
  {% endif %}
  {% if event == "update" and column.waits %}
    {#- The update that writes the number at commit has nothing left to decide. #}
    IF current_setting('serialno.numbering', true) IS DISTINCT FROM '{{ column.tag }} ' || {{ old_address() }} THEN
      IF {{ column.OLD.is_blank }} THEN
        v_place_{{ column.n }} := serialno_triggers.place_of(TG_RELID, OLD.ctid, {{ column.tag }});
      END IF;
      {{ caller() }}
    END IF;
  {% else %}
    {{ caller() }}
  {% endif %}
{% endmacro %}

{#- The first spelling of a scope names its counters. -#}
{% macro spell(choice, fold) %}
  v_scope := serialno.spell({{ choice.series }}, {{ fold }}, v_scope, true);
{% endmacro %}

{% macro settings(choice, scope) %}
  SELECT s.prefix, s.past_prefixes, s.time_zone, s.year_starts INTO v_prefix, v_past_prefixes, v_zone, v_year_starts
  FROM serialno.own_settings({{ choice.series }}, {{ scope }}) s;
{% endmacro %}

{% macro write_down(column, choice, kind, text=none) %}
  v_noted_{{ column.n }} := ARRAY[{{ kind }}, '{{ choice.n }}', v_key, v_number::text, v_seen::text, v_scope, v_day::text, {{ text or column.NEW.text }}];
{% endmacro %}

{#- Whoever holds a gapless counter may be about to store the same number. -#}
{% macro own(column, choice, is_uninvited) %}
  {% if choice.is_gapless and not choice.cycles %}
    PERFORM serialno.hold(v_key, {{ choice.digest }});
  {% endif %}
  {% if choice.refuses_own %}
    {{ write_down(column, choice, "CASE WHEN " ~ is_uninvited ~ " AND v_restore IS DISTINCT FROM 'follow' THEN 'refused' ELSE 'own' END", choice.own_number.message) }}
  {% else %}
    {{ write_down(column, choice, "'own'") }}
  {% endif %}
{% endmacro %}

{% macro keep_order(column) %}
  v_latest := serialno_triggers.raise_latest_day(v_key, v_day);
  IF v_latest > v_day THEN
    {{ fail(column.backdated) }}
  END IF;
{% endmacro %}

{#- Locks the counter as serialno.find does, which costs less here than a call. Sets v_seen and v_step. -#}
{% macro lock(choice) %}
  v_slot := {{ slot(queue("v_key")) }};
  v_held := current_setting(v_slot, true);
  IF v_held <> '' THEN
    SELECT c.current_no, c.step INTO v_seen, v_step FROM serialno.sequence c
    WHERE c.ctid = v_held::tid AND c.key = v_key FOR NO KEY UPDATE;
  ELSE
    v_held := pg_advisory_xact_lock({{ queue("v_key") }});
    FOUND := FALSE;
  END IF;
  WHILE NOT FOUND
  LOOP
    SELECT c.current_no, c.step, c.ctid INTO v_seen, v_step, v_held FROM serialno.sequence c
    WHERE c.key = v_key AND NOT EXISTS (SELECT FROM serialno.series s WHERE s.name = {{ choice.series }} AND s.digest <> {{ choice.digest }})
    FOR NO KEY UPDATE;
    IF FOUND THEN
      v_held := set_config(v_slot, v_held, true);
    ELSE
      {#- It creates the counter, or refuses a series that is not the one compiled in. #}
      PERFORM serialno.hold(v_key, {{ choice.digest }});
      FOUND := FALSE;
    END IF;
  END LOOP;
{% endmacro %}

{#- Fills the column. The caller's block steps from v_seen to v_number. -#}
{% macro give(column, choice, event, number_checks) %}
  {% if event == "insert" %}
    IF v_restore IS NOT NULL THEN
      {{ fail(choice.restored) }}
    END IF;
  {% endif %}
  {% if choice.at_commit %}
    IF NOT {{ backfilling(column) }} THEN
      {#- Blank text would collide in a unique index while the row waits. #}
      {{ column.NEW.value }} := NULL;
      {{ write_down(column, choice, "'waits'") }}
    ELSE
  {% endif %}
  {% if choice.is_gapless %}
    {{ lock(choice) }}
    {{ caller() }}
  {% else %}
    v_number := serialno.take(v_key, {{ choice.digest }});
  {% endif %}
  {{ number_checks }}
  {#- Only a number that has outgrown its format can outgrow a column of text. #}
  v_text := {{ choice.print }};
  IF length(v_text) <= {{ choice.sure_room }} THEN
    {{ column.NEW.value }} := v_text;
  ELSE
    BEGIN
      {{ column.NEW.value }} := v_text;
    EXCEPTION WHEN string_data_right_truncation OR numeric_value_out_of_range THEN
      {{ fail(choice.too_long) }}
    END;
  END IF;
  {{ write_down(column, choice, "'proposed'" if choice.is_gapless else "'taken'") }}
  {% if choice.at_commit %}
    END IF;
  {% endif %}
{% endmacro %}
