{% import "mysql/macros.sql" as sql %}
-- Locks a counter of a series, and gives its next number without taking it.
CREATE PROCEDURE serialno_propose(p_key {{ text }}, OUT v_number BIGINT)
{{ traits }}
BEGIN
  DECLARE v_last, v_step BIGINT;
  CALL serialno_lock(p_key, v_last, v_step);
  {{ newest }} SELECT MAX({{ sql.after("v_last", "v_step") }}) INTO v_number FROM {{ sql.its_series() }};
  {{ sql.refuse_stopped("v_step < 1", "v_number IS NULL") }};
END
