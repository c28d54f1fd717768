{#- What becomes of inserted rows, on a connection that may be restoring a dump:

      load          they stay as they are, and so do the counters
      follow        they stay as they are, and the counters follow
      load or ask   as load, but a row that is due is refused until serialno.restoring decides
      ask           such a row is refused, and the counters follow the others
      null          this is no restore

    A dump's settings outlast its script, so only pg_restore's own connections are sure to be restoring. -#}
(p_series text, p_relation oid, p_trigger name) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_said boolean := NULLIF(current_setting('serialno.restoring', true), '');
  v_age integer;
  v_under_way boolean;
BEGIN
  IF v_said IS NOT NULL OR current_setting('check_function_bodies') = 'on' THEN
    RETURN CASE WHEN v_said THEN 'load' END;
  END IF;
  {#- A table gets its key once its rows are loaded, in whatever order the tables come. #}
  v_age := (SELECT min(age(s.xmin)) FROM serialno.source s WHERE s.series = p_series AND s.attached);
  v_under_way := v_age IS NULL OR to_regclass('serialno.sequence_pkey') IS NULL
    OR to_regclass('serialno.series_pkey') IS NULL OR to_regclass('serialno.latest_day_pkey') IS NULL
    OR to_regclass('serialno.spelling_pkey') IS NULL;
  IF current_setting('application_name') = 'pg_restore' THEN
    RETURN CASE WHEN v_under_way THEN 'load' ELSE 'follow' END;
  ELSEIF v_under_way THEN
    RETURN 'load or ask';
  END IF;
  {#- A whole dump creates the triggers last. One of data alone finds them there. #}
  RETURN (SELECT 'ask' FROM pg_trigger t WHERE t.tgrelid = p_relation AND t.tgname = p_trigger AND v_age < age(t.xmin));
END
$$
