{% import "mysql/macros.sql" as sql %}
-- The last number of a counter that is known to exist, as the caller's snapshot has it. Null where
-- it may be missing or uncommitted, and so must be approached through its guard.
CREATE FUNCTION serialno_find(p_key {{ text }}) RETURNS BIGINT
{{ traits }}
BEGIN
  DECLARE v_seen BIGINT;
  -- In these settings the read would lock the gap in which the counter is to be created.
  IF @@{{ isolation }} = 'SERIALIZABLE' OR @@log_bin AND @@binlog_format <> 'ROW' THEN
    RETURN NULL;
  END IF;
  -- SERIALIZABLE that is set for one transaction shows in no variable. There this read locks, and
  -- it locks exclusively, since a function takes the strongest lock that it names a table with.
  -- Such a caller then queues on the guard, and has no shared lock to deadlock on.
  SELECT MAX(current_no) INTO v_seen FROM serialno_guards LEFT JOIN `sequence` ON `key` = p_key
  WHERE guard = {{ sql.guard("p_key") }};
  RETURN v_seen;
  SELECT 1 INTO v_seen FROM serialno_guards, `sequence` WHERE FALSE FOR UPDATE;
END
