{#- Which of a column's series a row is due for. The conditions are read as the command reads them, whatever the
    writer's settings. -#}
(serialno_row record) RETURNS integer
LANGUAGE plpgsql SET standard_conforming_strings = on SET datestyle FROM CURRENT SET timezone = 'UTC' AS $$
#variable_conflict use_column
BEGIN
  RETURN {{ choosing }};
END
$$
