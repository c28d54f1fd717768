{#- The deferred trigger of a row that waits. It only sets off the queue's own, which thus runs after
    the transaction's other deferred work: nobody holds a counter while a foreign key waits for a row. -#}
() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
  IF COALESCE(current_setting('serialno.queue', true), '') = '' THEN
    PERFORM set_config('serialno.queue', 'called', true);
    UPDATE serialno_triggers.queue q SET choice = q.choice WHERE q.xact = pg_current_xact_id()
      AND q.place = (SELECT min(place) FROM serialno_triggers.queue WHERE xact = pg_current_xact_id());
  END IF;
  RETURN NULL;
END
$$
