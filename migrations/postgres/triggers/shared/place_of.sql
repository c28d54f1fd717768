{#- Where a row stands in the queue, if it waits for the commit. The queue looks empty to the planner
    however many dead rows it has, so all that read it are kept to its indexes. -#}
(p_relation oid, p_address tid, p_col bigint) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  RETURN (SELECT q.place FROM serialno_triggers.queue q
    WHERE q.xact = pg_current_xact_id() AND q.relation = p_relation AND q.address = p_address AND q.col = p_col);
END
$$
