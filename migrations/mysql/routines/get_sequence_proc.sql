{% import "mysql/macros.sql" as sql %}
CREATE PROCEDURE get_sequence_proc(p_key {{ text }})
{{ traits }}
BEGIN
  DECLARE v_number, v_max BIGINT;
  DECLARE v_joined BOOLEAN DEFAULT FALSE;
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    {{ sql.commit("ROLLBACK") }};
    RESIGNAL;
  END;
  {{ sql.joined() }};
  IF NOT v_joined THEN
    {{ newest }} SELECT IFNULL(MAX(max_no), 999999) INTO v_max FROM {{ sql.its_series() }};
    {{ sql.step("v_number") }};
    {{ sql.commit("COMMIT") }};
  END IF;
  IF v_number IS NULL THEN
    BEGIN
      DECLARE v_start, v_step, v_limit DECIMAL(20);
      DECLARE v_cycles BOOLEAN;
      CALL serialno_take(p_key, 1, v_number, v_start, v_step, v_limit, v_cycles);
      {{ sql.commit("COMMIT") }};
    END;
  END IF;
  SELECT v_number AS current_no;
END
