-- The number $2 steps after $1, or null where the counter is used up by then.
IF($1 + ($2) * v_step <= v_max, $1 + ($2) * v_step, IF(v_cycles,
  v_start + ($1 + ($2) * v_step - v_max - 1) DIV v_step * v_step
    MOD (v_max - v_start - (v_max - v_start) MOD v_step + v_step),
  NULL))
