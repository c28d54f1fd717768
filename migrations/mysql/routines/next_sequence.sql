CREATE FUNCTION next_sequence(p_key {{ text }}) RETURNS BIGINT
{{ traits }}
BEGIN
  DECLARE v_number BIGINT;
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_cycles BOOLEAN;
  CALL serialno_take(p_key, 1, v_number, v_start, v_step, v_max, v_cycles);
  RETURN v_number;
END
