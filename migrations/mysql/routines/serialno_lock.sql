{% import "mysql/macros.sql" as sql %}
-- Locks a counter until the transaction ends, and gives its last number and step. Where there is
-- none, its place is locked, no row is left there, and the last number is null.
CREATE PROCEDURE serialno_lock(p_key {{ text }}, OUT v_last BIGINT, OUT v_step BIGINT)
{{ traits }}
locking: BEGIN
  DECLARE v_seen BIGINT;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;

  {{ sql.refuse_long_key() }};
  {{ sql.refuse_replica("p_key") }};
  {{ newest }} SELECT IFNULL(MAX(step), 1) INTO v_step FROM {{ sql.its_series() }};
  {{ sql.find() }};
  IF v_seen IS NULL THEN
    CALL serialno_guard(p_key);
{% if not mysql5 %}
  ELSE
    {{ newest }} SELECT current_no, step INTO v_last, v_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
    IF v_last IS NOT NULL THEN
      LEAVE locking;
    END IF;
{% endif %}
  END IF;

  {{ sql.claim() }};
  IF v_last IS NULL THEN
    {{ newest }} DELETE FROM `sequence` WHERE `key` = p_key;
  END IF;
END
