{#- Writes a number at commit, and returns whether the row kept it. The table's own triggers run
    inside, so this has the application's search_path, and trusts it with nothing. -#}
(p_relation oid, p_address tid, p_column text, p_value anyelement) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
  v_kept boolean;
BEGIN
  EXECUTE pg_catalog.format(
    'UPDATE ONLY %1$s SET %2$I = $1 WHERE ctid OPERATOR(pg_catalog.=) $2 RETURNING %2$I OPERATOR(pg_catalog.=) $1',
    p_relation::pg_catalog.regclass, p_column) INTO v_kept USING p_value, p_address;
  RETURN v_kept;
END
$$
