{#- An AFTER trigger for a table with a BEFORE trigger that fires after ours, and so may write a number
    that no note tells of. Most rows hold what they were given, and lock nothing here. -#}
{% import steps as db %}
{% import "triggers/rules.sql" as rules %}
{% from "postgres/routines/macros.sql" import stock_of %}
() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  {{ db.declare(table) }}
BEGIN
  IF TG_OP = 'INSERT' AND current_setting('row_security') = 'off' OR current_setting('serialno.restoring', true) <> '' THEN
    IF serialno_triggers.restore({{ table.columns[0].choices[0].series }}, TG_RELID, TG_NAME) LIKE 'load%' THEN
      RETURN NULL;
    END IF;
  END IF;
  {% for column in table.columns %}
    IF NOT {{ column.NEW.is_blank }} AND {{ column.is_changed }} THEN
      {% if column.waits %}
        PERFORM serialno_triggers.leave(serialno_triggers.place_of(TG_RELID, NEW.ctid, {{ column.tag }}));
      {% endif %}
      {% for choice in column.choices %}
        {% call rules.if_ours(choice, "NEW") %}
          IF NOT EXISTS (SELECT FROM serialno.sequence c WHERE c.key = v_key AND c.current_no >= v_number)
            OR EXISTS (SELECT FROM serialno.lane l WHERE l.stock = ({{ stock_of("v_key") }})
              AND v_number BETWEEN l.next_no AND l.next_no + (l.remaining - 1) * l.step)
          THEN
            PERFORM serialno.pass(v_key, {{ choice.digest }}, v_number);
          END IF;
        {% endcall %}
      {% endfor %}
    END IF;
  {% endfor %}
  RETURN NULL;
END
$$
