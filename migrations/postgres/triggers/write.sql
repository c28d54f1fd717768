{#- Writes a number at commit, and returns whether the row kept it. The table's own triggers run
    inside, so this has the application's search_path, and trusts it with nothing. -#}
(p_relation oid, p_address tid, p_column text, p_value anyelement) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = on AS $$
#variable_conflict use_variable
DECLARE
  v_kept boolean;
BEGIN
  {#- A statement that is planned once serves the table itself, for as long as it has its name.
      Planned for a table of a few pages, it would read all of it however far that grew. #}
  IF p_relation OPERATOR(pg_catalog.=) pg_catalog.to_regclass({{ table.literal }})::pg_catalog.oid
    AND pg_catalog.pg_relation_size(p_relation) OPERATOR(pg_catalog.>) 65536
  THEN
    {% for column in table.columns if column.waits %}
      IF p_column OPERATOR(pg_catalog.=) {{ column.literal }} THEN
        UPDATE ONLY {{ table.name }} t SET {{ column.name }} = p_value WHERE t.ctid OPERATOR(pg_catalog.=) p_address
        RETURNING t.{{ column.name }} OPERATOR(pg_catalog.=) p_value INTO v_kept;
        RETURN v_kept;
      END IF;
    {% endfor %}
  END IF;
  EXECUTE pg_catalog.format(
    'UPDATE ONLY %1$s SET %2$I = $1 WHERE ctid OPERATOR(pg_catalog.=) $2 RETURNING %2$I OPERATOR(pg_catalog.=) $1',
    p_relation::pg_catalog.regclass, p_column) INTO v_kept USING p_value, p_address;
  RETURN v_kept;
END
$$
