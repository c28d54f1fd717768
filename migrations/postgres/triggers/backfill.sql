{#- Numbers a batch of old rows, one at a time because an UPDATE has no order. -#}
DECLARE
  serialno_row record;
  serialno_kept boolean;
  serialno_done bigint := 0;
BEGIN
  PERFORM set_config('serialno.backfilling', '{{ tag }}', true);
  {#- All are locked before the first counter, as an update of the application's would do it. #}
  FOR serialno_row IN
    WITH batch AS MATERIALIZED (
      SELECT tableoid::regclass AS relation, ctid AS address FROM {{ table }}
      WHERE {{ waiting }} ORDER BY {{ order }} LIMIT {{ rows }} FOR UPDATE)
    SELECT * FROM batch WHERE (SELECT count(*) FROM batch) > 0
  LOOP
    EXECUTE format('UPDATE ONLY %1$s SET %2$I = %2$I WHERE ctid = $1 RETURNING %3$s', serialno_row.relation, {{ column }}, {{ is_kept }})
      INTO serialno_kept USING serialno_row.address;
    {#- No row means that a trigger has moved this one, which the next batch then finds, or has stopped the update. #}
    IF NOT serialno_kept OR serialno_kept IS NULL AND serialno_done = 0 THEN
      RAISE SQLSTATE '22023' USING MESSAGE = 'a row did not keep its number',
        HINT = 'Make the table''s triggers, rules and policies let an UPDATE of that column through.';
    END IF;
    EXIT WHEN serialno_kept IS NULL;
    serialno_done := serialno_done + 1;
  END LOOP;
  PERFORM set_config('serialno.backfilled', serialno_done::text, true);
END
