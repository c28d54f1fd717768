{#- Takes a row's earlier version out of the queue. -#}
(p_place bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  DELETE FROM serialno_triggers.queue q WHERE q.xact = pg_current_xact_id() AND q.place = p_place;
END
$$
