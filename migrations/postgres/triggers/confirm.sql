{#- The function in the AFTER trigger's WHEN clause: the row is stored, so its counters
    follow it. It returns whether the row waits for the commit. -#}
{% import steps as db %}
{% from "postgres/routines/macros.sql" import queue, slot %}
(p_relation oid, p_address tid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  v_name text := {{ db.note_name(table, "pg_trigger_depth()") }};
  v_note text[] := current_setting(v_name);
  v_key text COLLATE "C";
  v_slot text;
  v_held text;
  v_text text;
  v_day date;
  v_latest date;
BEGIN
  {#- Those who may read all data may use every schema, and so could call this with a note of their own. #}
  IF pg_has_role(session_user, 'pg_read_all_data', 'MEMBER') AND NOT has_table_privilege(session_user, 'serialno.sequence', 'UPDATE') THEN
    IF NOT EXISTS (SELECT FROM pg_locks l JOIN pg_trigger t ON t.tgrelid = l.relation
      WHERE l.pid = pg_backend_pid() AND l.mode = 'RowExclusiveLock' AND t.tgname = '{{ confirming }}')
    THEN
      RAISE insufficient_privilege USING MESSAGE = 'only a row that is written can move a counter',
        HINT = 'Use serialno.advance.';
    END IF;
  END IF;
  v_name := set_config(v_name, '', true);
  {% for column in table.columns %}
    IF {{ db.part(column, "kind") }} IN ('own', 'refused') THEN
      {% for choice in column.choices %}
        IF {{ db.part(column, "choice") }} = '{{ choice.n }}' THEN
          {% if choice.refuses_own %}
            IF {{ db.part(column, "kind") }} = 'refused' THEN
              {{ db.fail(dict(choice.own_number, message=db.part(column, "text"))) }}
            END IF;
          {% endif %}
          PERFORM serialno.pass({{ db.part(column, "key") }}, {{ choice.digest }}, {{ db.part(column, "number") }}::bigint);
          {% if choice.chronological %}
            IF {{ db.part(column, "day") }} IS NOT NULL THEN
              v_latest := serialno_triggers.raise_latest_day({{ db.part(column, "key") }}, {{ db.part(column, "day") }}::date);
            END IF;
          {% endif %}
        END IF;
      {% endfor %}
    END IF;
  {% endfor %}
  {% for column in table.columns %}
    IF {{ db.part(column, "kind") }} = 'proposed' THEN
      v_key := {{ db.part(column, "key") }};
      v_slot := {{ slot(queue("v_key")) }};
      {% set update %}
        UPDATE serialno.sequence c SET current_no = {{ db.part(column, "number") }}::bigint
        WHERE c.key = v_key AND c.current_no = {{ db.part(column, "seen") }}::bigint
      {% endset %}
      {{ update }} AND c.ctid = current_setting(v_slot)::tid RETURNING set_config(v_slot, c.ctid::text, true) INTO v_held;
      IF NOT FOUND THEN
        {{ update }} RETURNING set_config(v_slot, c.ctid::text, true) INTO v_held;
        IF NOT FOUND THEN
          v_text := {{ db.part(column, "text") }};
          {{ db.fail(column.overtaken) }}
        END IF;
      END IF;
      {% for choice in column.choices if choice.chronological %}
        IF {{ db.part(column, "choice") }} = '{{ choice.n }}' THEN
          v_day := {{ db.part(column, "day") }};
          {{ db.keep_order(column) }}
        END IF;
      {% endfor %}
    END IF;
    {% if column.waits %}
      IF {{ db.part(column, "place") }} IS NOT NULL THEN
        PERFORM serialno_triggers.leave({{ db.part(column, "place") }}::bigint);
      END IF;
      {% for choice in column.choices if choice.at_commit %}
        IF {{ db.part(column, "kind") }} = 'waits' AND {{ db.part(column, "choice") }} = '{{ choice.n }}' THEN
          PERFORM serialno_triggers.wait(ROW(
            pg_current_xact_id(), {{ db.part(column, "place") }}::bigint, p_relation, p_address, {{ column.tag }},
            v_note[1] = 'update', '{{ table.id }}', {{ choice.n }}, {{ db.part(column, "key") }}, {{ db.part(column, "scope") }},
            {{ db.part(column, "day") }}::date, {{ "TRUE" if choice.chronological else "FALSE" }}));
        END IF;
      {% endfor %}
    {% endif %}
  {% endfor %}
  RETURN FALSE{% for column in table.columns if column.waits %} OR ({{ db.part(column, "kind") }} = 'waits') IS TRUE{% endfor %};
END
$$
