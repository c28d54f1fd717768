{% import "mysql/macros.sql" as sql %}
CREATE PROCEDURE next_sequences(p_key {{ text }}, p_count BIGINT)
{{ traits }}
BEGIN
  DECLARE v_first, v_stride BIGINT;
  DECLARE v_start, v_step, v_max DECIMAL(20);
  DECLARE v_cycles BOOLEAN;
  {{ sql.open() }};
  IF NOT EXISTS (SELECT 1 FROM serialno_integers WHERE i = 999) THEN
    CALL serialno_fail('22023', 'table ? was emptied. Empty serialno_history too, and run serialno migrate.',
      'serialno_integers');
  END IF;
  CALL serialno_take(p_key, p_count, v_first, v_start, v_step, v_max, v_cycles);
  -- Rows reach the caller as they are made, so the numbers must be durable first.
  {{ sql.close("COMMIT") }};

  -- The usual batch needs neither decimals nor a sort.
  IF p_count = 1 OR p_count <= 1000 AND v_step BETWEEN 1 AND 1e15 AND v_first + (p_count - 1) * v_step <= v_max THEN
    SET v_stride = IF(p_count = 1, 0, v_step);
    SELECT v_first + i * v_stride AS current_no FROM serialno_integers WHERE i < p_count ORDER BY i;
  ELSE
    SELECT CAST({{ sql.nth("v_first", "a.i * 10000 + b.i * 1000 + c.i") }} AS SIGNED) AS current_no
    FROM serialno_integers AS a STRAIGHT_JOIN serialno_integers AS b STRAIGHT_JOIN serialno_integers AS c
    WHERE a.i <= p_count DIV 10000 AND b.i <= LEAST(p_count DIV 1000, 9) AND c.i < p_count
      AND a.i * 10000 + b.i * 1000 + c.i < p_count
    ORDER BY a.i, b.i, c.i;
  END IF;
  {{ sql.commit("COMMIT") }};
END
