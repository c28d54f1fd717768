{#- Notes the day of a row, and returns the latest of its counter. -#}
(p_key text, p_day date) RETURNS date
LANGUAGE plpgsql AS $$
DECLARE
  v_latest date := (SELECT l.day FROM serialno.latest_day l WHERE l.key = p_key);
BEGIN
  IF v_latest IS NULL OR v_latest < p_day THEN
    INSERT INTO serialno.latest_day AS l (key, day) VALUES (p_key, p_day)
    ON CONFLICT (key) DO UPDATE SET day = greatest(l.day, p_day) RETURNING l.day INTO v_latest;
  END IF;
  RETURN v_latest;
END
$$
