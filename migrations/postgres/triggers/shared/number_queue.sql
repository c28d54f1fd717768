{#- Numbers every row that waits, taking counters in the order of their keys so that commits cannot deadlock. -#}
() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  v_row serialno_triggers.queue;
  v_places bigint[];
  v_place bigint;
  v_state text;
BEGIN
  {#- Numbering a row fires the table's triggers, which may add others. #}
  LOOP
    v_state := set_config('serialno.queue', 'busy', true);
    v_places := ARRAY(SELECT q.place FROM serialno_triggers.queue q WHERE q.xact = NEW.xact
      ORDER BY q.key, CASE WHEN q.chronological THEN q.day END, q.place);
    {#- Rows come before counters: whoever holds one through a foreign key may be about to commit too. #}
    FOR v_row IN SELECT * FROM serialno_triggers.queue q WHERE q.xact = NEW.xact AND q.was_updated
    LOOP
      EXECUTE format('SELECT FROM ONLY %s WHERE ctid = $1 FOR UPDATE', v_row.relation::regclass) USING v_row.address;
    END LOOP;
    FOREACH v_place IN ARRAY v_places
    LOOP
      DELETE FROM serialno_triggers.queue q WHERE q.xact = NEW.xact AND q.place = v_place RETURNING q.* INTO v_row;
      CONTINUE WHEN NOT FOUND;
      EXECUTE format('SELECT serialno_triggers.%I($1)', 'number_' || v_row.attached) USING v_row;
    END LOOP;
    EXIT WHEN current_setting('serialno.queue') = 'busy';
  END LOOP;
  v_state := set_config('serialno.queue', 'called', true) || set_config('serialno.numbering', '', true);
  RETURN NULL;
END
$$
