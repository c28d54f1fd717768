{#- Puts a row into the queue: in the place that it had, or else last. -#}
(p_row serialno_triggers.queue) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  IF p_row.place IS NULL THEN
    SELECT COALESCE(max(q.place), 0) + 1 INTO p_row.place FROM serialno_triggers.queue q WHERE q.xact = p_row.xact;
  END IF;
  INSERT INTO serialno_triggers.queue SELECT p_row.*;
  IF current_setting('serialno.queue', true) = 'called' THEN
    PERFORM set_config('serialno.queue', '', true);
  ELSEIF current_setting('serialno.queue', true) = 'busy' THEN
    PERFORM set_config('serialno.queue', 'grown', true);
  END IF;
END
$$
