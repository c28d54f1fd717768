-- The usual call: one step of a counter that exists and stays within v_max. Sets $1 if it was taken.
-- Where the row is missing this locks a gap, on which the creators of different keys would deadlock.
${newest} UPDATE `sequence` SET current_no = LAST_INSERT_ID(current_no + step)
WHERE `key` = p_key AND IF(current_no BETWEEN 0 AND v_max, step BETWEEN 1 AND v_max - current_no, FALSE);
IF ROW_COUNT() = 1 THEN
  SET $1 = LAST_INSERT_ID(), v_callers_id = LAST_INSERT_ID(v_callers_id);
END IF
