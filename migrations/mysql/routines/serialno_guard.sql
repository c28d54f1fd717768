{% import "mysql/macros.sql" as sql %}
-- Queues for the right to create the row that p_text names, until the transaction ends.
--
-- When a row's creator rolls back, InnoDB deadlocks all but one of those who wait for the row. A
-- guard outlasts the rollback and lets one through at a time, and the deadlock detector sees it.
CREATE PROCEDURE serialno_guard(p_text {{ text }})
{{ traits }}
BEGIN
  DECLARE v_found INT;
  -- An account with no right to the guards goes without, and may get that deadlock.
  DECLARE EXIT HANDLER FOR 1142 BEGIN END;
  {{ newest }} SELECT COUNT(*) INTO v_found FROM serialno_guards WHERE guard = {{ sql.guard("p_text") }} FOR UPDATE;
END
