((MONTH(v_day) + 12 - v_year_starts) MOD 12 DIV 3 + 1)
