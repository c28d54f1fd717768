(YEAR(v_day) - (MONTH(v_day) < v_year_starts))
