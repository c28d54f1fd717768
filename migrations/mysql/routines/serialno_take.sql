{% import "mysql/macros.sql" as sql %}
-- Takes p_count numbers in one write, and gives the first. For a batch it also gives the rule that
-- leads to the others, in decimals, in which no sum overflows.
CREATE PROCEDURE serialno_take(
  p_key {{ text }}, p_count BIGINT, OUT v_first BIGINT,
  OUT v_start DECIMAL(20), OUT v_step DECIMAL(20), OUT v_max DECIMAL(20), OUT v_cycles BOOLEAN)
{{ traits }}
take: BEGIN
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  -- @serialno_seen lists the counters that this connection last created (+) or found committed (=).
  -- It only decides how to wait for a row: no number depends on it.
  DECLARE v_tag VARBINARY(11) DEFAULT CONCAT(CRC32(CONCAT(HEX(DATABASE()), ':', RTRIM(p_key))), ',');
  DECLARE v_committed BOOLEAN DEFAULT LOCATE(CONCAT('=', v_tag), @serialno_seen) > 0;

{% if mysql5 %}
  -- Here an upsert wants a wider lock than an UPDATE holds, and deadlocks when it follows one.
{% else %}
  IF v_committed AND p_count = 1 THEN
    {{ newest }} SELECT IFNULL(MAX(max_no), 999999) INTO v_max FROM {{ sql.its_series() }};
    {{ sql.step("v_first") }};
    IF v_first IS NOT NULL THEN
      LEAVE take;
    END IF;
  END IF;
{% endif %}

  SET p_key = RTRIM(p_key);
  IF p_key IS NULL OR p_count IS NULL THEN
    CALL serialno_fail('22004', 'cannot take a number from ?: an argument is null. Pass a value for each.', p_key);
  ELSEIF CHAR_LENGTH(p_key) > 191 THEN
    CALL serialno_fail('22001', 'key ? is longer than 191 characters. Use a shorter key.', p_key);
  ELSEIF p_count NOT BETWEEN 0 AND 10000000 THEN
    CALL serialno_fail('22023', 'cannot take that many numbers from ?. Ask for 0 to 10000000.', p_key);
  ELSEIF p_count > 0 THEN
    CALL serialno_upsert(p_key, p_count, v_tag, v_committed, v_first, v_start, v_step, v_max, v_cycles);
  END IF;
END
