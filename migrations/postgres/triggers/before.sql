{#- A BEFORE trigger: it guards numbers, and proposes one to a row that is due. -#}
{% import steps as db %}
{% import "triggers/rules.sql" as rules %}
() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  v_name text := {{ db.note_name(table) }};
  v_note text[] := NULLIF(current_setting(v_name, true), '');
  {{ db.declare(table) }}
  v_seen bigint;
  v_step bigint;
  v_slot text;
  v_held text;
  v_text text;
  v_restore text;
  {% if event == "update" %}
    v_displaced text[] := NULLIF(current_setting(v_name || '_displaced', true), '');
    v_upserted boolean;
    v_guarded boolean;
    v_old_scope text COLLATE "C";
    v_old_period text COLLATE "C";
  {% endif %}
  {% for column in table.columns %}
    v_due_{{ column.n }} integer := 0;
    v_noted_{{ column.n }} text[];
    v_place_{{ column.n }} bigint;
    {% if column.siblings %}
      v_own_key_{{ column.n }} text COLLATE "C";
      v_own_{{ column.n }} bigint;
      v_proposed_key_{{ column.n }} text COLLATE "C";
      v_proposed_{{ column.n }} bigint;
    {% endif %}
  {% endfor %}
BEGIN
  {% if is_partitioned %}
    {#- A row that changes partition is updated, deleted and inserted. The update's note stands. #}
    {% if event == "update" %}
      IF TG_OP = 'DELETE' THEN
        IF v_note[2] = {{ db.statement_time() }} AND v_note[3] = {{ db.old_address() }} THEN
          v_note[1] := 'leaving';
          v_name := set_config(v_name, v_note::text, true);
        END IF;
        RETURN OLD;
      END IF;
    {% else %}
      IF v_note[1] = 'leaving' AND v_note[2] = {{ db.statement_time() }} THEN
        IF v_note[cardinality(v_note)] = {{ db.likeness(table) }} THEN
          v_note[1] := 'update';
          v_name := set_config(v_name, v_note::text, true);
          RETURN NEW;
        END IF;
      END IF;
    {% endif %}
  {% endif %}
  {% if event == "insert" %}
    IF v_note IS NOT NULL THEN
      v_held := set_config(v_name || '_displaced', v_note::text, true);
    END IF;
    IF current_setting('row_security') = 'off' OR current_setting('serialno.restoring', true) <> '' THEN
      v_restore := serialno_triggers.restore({{ table.columns[0].choices[0].series }}, TG_RELID, TG_NAME);
      IF v_restore = 'load' OR v_restore = 'load or ask'
        {%- for column in table.columns %} AND (NOT {{ column.NEW.is_blank }} OR {{ column.NEW.due }} = 0){% endfor %}

      THEN
        v_name := set_config(v_name, '', true);
        RETURN NEW;
      END IF;
    END IF;
  {% endif %}

  {{ rules.before(table, event) }}

  {% set has_work %}FALSE{% for column in table.columns %} OR v_noted_{{ column.n }} IS NOT NULL
    {%- if column.waits %} OR v_place_{{ column.n }} IS NOT NULL{% endif %}{% endfor %}{% endset %}
  {% if not (is_partitioned and event == "update") %}
    IF NOT ({{ has_work }}) THEN
      v_name := set_config(v_name, '', true);
      RETURN NEW;
    END IF;
  {% endif %}
  IF {% if is_partitioned and event == "update" %}({{ has_work }}) AND {% endif %}NOT EXISTS (
    SELECT FROM pg_trigger t WHERE t.tgrelid = TG_RELID AND t.tgname = '{{ confirming }}'
      AND t.tgenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char"))
  THEN
    {{ db.fail(table.unconfirmed) }}
  END IF;
  v_name := set_config(v_name, (ARRAY['{{ event }}', {{ db.statement_time() }}, {{ db.old_address() if event == "update" else "NULL" }}]
    {% for column in table.columns %}
      || COALESCE(v_noted_{{ column.n }}, '{NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL}') || v_place_{{ column.n }}::text
    {% endfor %}
    {% if is_partitioned and event == "update" %}|| {{ db.likeness(table) }}{% endif %}
    )::text, true);
  RETURN NEW;
END
$$
