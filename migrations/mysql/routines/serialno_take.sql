{% import "mysql/macros.sql" as sql %}
-- Takes p_count numbers from the counter's own row in one write, and gives the first. For a batch it
-- also gives the rule that leads to the others, in decimals, in which no sum overflows.
{% macro upsert(guarded) -%}
-- It is refused if the counter is used up, and also if the series has changed since it was
-- read or a batch meets a counter with a step of its own. Those two get another round.
{{ newest }} INSERT INTO `sequence` (`key`, current_no, step)
VALUES (p_key,
  IF(LAST_INSERT_ID(CAST(v_start AS SIGNED)) IS NULL OR v_own_step IS NOT NULL, v_start,
    {{ sql.nth("v_start", "p_count - 1") }}),
  IF(v_revision = IFNULL((SELECT revision FROM {{ sql.its_series() }}), 0)
{%- if guarded %}
    AND (SELECT COUNT(*) FROM serialno_guards WHERE guard = {{ sql.guard("p_key") }} FOR UPDATE) >= 0
{%- endif %}, v_step, NULL))
ON DUPLICATE KEY UPDATE
  current_no = CAST(LAST_INSERT_ID(CAST(
    IF(step < 1 AND v_revision > 0, NULL,
      IF(current_no > v_max - step, IF(v_cycles, v_start, NULL), current_no + step))
    AS SIGNED)) AS SIGNED),
  current_no = IF(p_count = 1, current_no,
    IF(step = v_step, {{ sql.nth("current_no", "p_count - 1") }}, NULL))
{%- endmacro %}
CREATE PROCEDURE serialno_take(
  p_key {{ text }}, p_count BIGINT, OUT v_first BIGINT,
  OUT v_start DECIMAL(20), OUT v_step DECIMAL(20), OUT v_max DECIMAL(20), OUT v_cycles BOOLEAN)
{{ traits }}
take: BEGIN
  DECLARE v_revision, v_own_step, v_seen BIGINT;
  -- The get_sequence_proc of 0.1.0, which a script leaves in place, expects this to be kept.
  DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE v_refused_under VARCHAR(41);
  DECLARE v_resets VARCHAR(9);
  DECLARE v_guarded, v_refused BOOLEAN;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;

  SET p_key = RTRIM(p_key);
  {{ sql.refuse_long_key() }};
  IF p_key IS NULL OR p_count IS NULL THEN
    CALL serialno_fail('22004', 'cannot take a number from ?: an argument is null. Pass a value for each.', p_key);
  ELSEIF p_count NOT BETWEEN 0 AND 10000000 THEN
    CALL serialno_fail('22023', 'cannot take that many numbers from ?. Ask for 0 to 10000000.', p_key);
  ELSEIF p_count = 0 THEN
    LEAVE take;
  END IF;
  {{ sql.refuse_replica("p_key") }};

  LOOP
    SET v_revision = 0, v_start = 1, v_step = 1, v_max = 999999, v_cycles = TRUE, v_resets = 'never';
    {{ newest }} SELECT revision, start_no, step, max_no, cycles, resets
    INTO v_revision, v_start, v_step, v_max, v_cycles, v_resets FROM {{ sql.its_series() }};
    IF v_resets <> 'never' THEN
      CALL serialno_check_period(p_key, v_resets);
    END IF;
    {{ sql.find() }};
    SET v_step = IFNULL(v_own_step, v_step), v_refused = FALSE, v_guarded = v_seen IS NULL;

    BEGIN
      -- A null or a number out of range is how the upsert says no, having changed nothing.
      DECLARE CONTINUE HANDLER FOR 1048, 1264, 1690 SET v_refused = TRUE;
      -- The guard is taken as serialno_guard does, but in the same statement, to hold under autocommit too.
      IF v_guarded THEN
        BEGIN
          DECLARE EXIT HANDLER FOR 1142 SET v_guarded = FALSE;
          {{ upsert(true) }};
        END;
      END IF;
      IF NOT v_guarded THEN
        {{ upsert(false) }};
      END IF;
    END;
    IF NOT v_refused THEN
      SET v_first = CAST(LAST_INSERT_ID() AS SIGNED), v_callers_id = LAST_INSERT_ID(v_callers_id);
      IF v_first = v_start THEN
{% if mysql5 %}
        {{ sql.widen_lock() }};
{% endif %}
        CALL serialno_created(p_key);
      END IF;
      LEAVE take;
    END IF;

    {{ newest }} SELECT MAX(step) INTO v_own_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
    {{ sql.refuse_stopped("v_own_step < 1 AND v_revision > 0", "v_refused_under = CONCAT_WS(' ', v_revision, v_own_step)") }};
    SET v_refused_under = CONCAT_WS(' ', v_revision, v_own_step);
  END LOOP;
END
