{#- The spelling that names a scope's counters, which is the first one seen. -#}
(p_series text, p_fold bigint, p_scope text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  v_first text;
BEGIN
  LOOP
    SELECT s.scope INTO v_first FROM serialno.spelling s WHERE s.series = p_series COLLATE "C" AND s.fold = p_fold;
    EXIT WHEN FOUND OR p_fold IS NULL;
    INSERT INTO serialno.spelling (series, fold, scope) VALUES (p_series, p_fold, p_scope) ON CONFLICT DO NOTHING;
  END LOOP;
  RETURN COALESCE(v_first, p_scope);
END
$$
