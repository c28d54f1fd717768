{#- Which of a column's series a row is due for. The conditions are read under the application's search_path. -#}
(serialno_row record) RETURNS integer
LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
  RETURN {{ choosing }};
END
$$
