-- Raises an error that names p_subject in place of the ? in p_message.
CREATE PROCEDURE serialno_fail(p_state CHAR(5), p_message {{ text }}, p_subject {{ text }})
{{ traits }}
BEGIN
  -- MySQL allows a message 128 characters.
  DECLARE v_room INT DEFAULT 127 - CHAR_LENGTH(p_message);
  DECLARE v_message {{ text }} DEFAULT LEFT(REPLACE(p_message, '?', IFNULL(CONCAT('"',
    IF(CHAR_LENGTH(p_subject) > v_room, CONCAT(LEFT(p_subject, v_room - 3), '...'), p_subject),
    '"'), 'null')), 128);
  CASE p_state
    WHEN '22001' THEN SIGNAL SQLSTATE '22001' SET MESSAGE_TEXT = v_message;
    WHEN '22004' THEN SIGNAL SQLSTATE '22004' SET MESSAGE_TEXT = v_message;
    WHEN '2200H' THEN SIGNAL SQLSTATE '2200H' SET MESSAGE_TEXT = v_message;
    WHEN '25006' THEN SIGNAL SQLSTATE '25006' SET MESSAGE_TEXT = v_message;
    ELSE SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = v_message;
  END CASE;
END
