{#- In a WHEN clause: a row that is deleted before the commit takes no number. -#}
(p_relation oid, p_address tid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
  DELETE FROM serialno_triggers.queue q
  WHERE q.xact = pg_current_xact_id() AND q.relation = p_relation AND q.address = p_address;
  RETURN FALSE;
END
$$
