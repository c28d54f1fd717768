CREATE PROCEDURE get_sequence_proc(p_key ${text})
${traits}
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_joined, v_cycles BOOLEAN DEFAULT FALSE;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    ${commit(ROLLBACK)};
    RESIGNAL;
  END;
  ${joined()};
  CALL serialno_take(p_key, 1, v_number, v_start, v_step, v_max, v_cycles);
  ${commit(COMMIT)};
  SELECT v_number AS current_no;
END
