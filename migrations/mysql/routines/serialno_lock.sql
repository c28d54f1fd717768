{% import "mysql/macros.sql" as sql %}
-- For triggers. Locks a counter until the transaction ends, and gives its last number and step. Where there is
-- none, its place is locked, no row is left there, and the last number is null.
CREATE PROCEDURE serialno_lock(p_key {{ text }}, OUT v_last BIGINT, OUT v_step BIGINT)
{{ traits }}
BEGIN
  {{ sql.refuse_long_key() }};
  {{ sql.refuse_replica("p_key") }};
  {{ newest }} SELECT IFNULL(MAX(step), 1) INTO v_step FROM {{ sql.its_series() }};
  {{ sql.claim(true) }};
  IF v_last IS NULL THEN
    {{ newest }} DELETE FROM `sequence` WHERE `key` = p_key;
  END IF;
END
