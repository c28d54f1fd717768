-- A procedure never starts a transaction: KILL QUERY runs no handler and would leave it open, for
-- later calls to join and lose. With autocommit on, each statement is safe by itself.
{% macro commit(verb) -%}
IF NOT (v_joined OR @@autocommit) THEN {{ verb }} AND NO CHAIN NO RELEASE; END IF
{%- endmacro %}

-- What follows the declarations of a procedure that applications call. It sets v_joined where the
-- caller has a transaction open. The routines pass values in LAST_INSERT_ID, which the server
-- restores after a function or a trigger, and `close` after a procedure.
{% macro open() -%}
DECLARE v_joined BOOLEAN DEFAULT {{ "@@in_transaction" if mariadb else "FALSE" }};
DECLARE v_callers_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
DECLARE EXIT HANDLER FOR SQLEXCEPTION
BEGIN
  {{ close("ROLLBACK") }};
  RESIGNAL;
END
{%- if not mariadb %};
BEGIN
  DECLARE CONTINUE HANDLER FOR 1568 SET v_joined = TRUE;
  SET @@{{ isolation }} = @@{{ isolation }};
END
{%- endif %}
{%- endmacro %}

{% macro close(verb) -%}
SET v_callers_id = LAST_INSERT_ID(v_callers_id);
{{ commit(verb) }}
{%- endmacro %}

-- Some accounts may write even then, but a replica's numbers would be issued again by its source.
{% macro is_writable() -%}
CONCAT(@@read_only) IN ('0', 'OFF')
{%- endmacro %}

{% macro refuse_replica(subject) -%}
IF NOT {{ is_writable() }} THEN
  CALL serialno_fail('25006', 'cannot use ? on a read-only server. Call the primary.', {{ subject }});
END IF
{%- endmacro %}

{% macro refuse_long_key() -%}
IF CHAR_LENGTH(p_key) > 191 THEN
  CALL serialno_fail('22001', 'key ? is longer than 191 characters. Use a shorter key.', p_key);
END IF
{%- endmacro %}

-- A locking read sees the newest definition, and keeps it until the transaction ends.
-- The collation ignores trailing spaces, but "a :1" is no key of the series "a".
{% macro its_series() -%}
serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE
{%- endmacro %}

-- On a replica this is null, which no quick way takes.
{% macro is_concurrent(mode) -%}
IF({{ is_writable() }}, {{ mode }} <=> 'concurrent', NULL)
{%- endmacro %}

-- Sets v_max and v_concurrent for p_key.
{% macro read_mode() -%}
{{ newest }} SELECT IFNULL(MAX(max_no), 999999), {{ is_concurrent("MAX(mode)") }}
INTO v_max, v_concurrent FROM {{ its_series() }}
{%- endmacro %}

-- The row of serialno_guards on which the creators of a counter queue.
{% macro guard(key) -%}
CRC32(RTRIM({{ key }})) MOD 32768
{%- endmacro %}

-- The row of serialno_guards that the users of a counter's lanes share, and whoever empties them locks.
{% macro gate(key) -%}
(CRC32(RTRIM({{ key }})) + 1) MOD 32768
{%- endmacro %}

-- Callers hold a lane while they wait for the counter, so all must be out before both are locked.
{% macro close_gate() -%}
{{ newest }} SELECT COUNT(*) INTO v_found FROM serialno_guards WHERE guard = {{ gate("p_key") }} FOR UPDATE
{%- endmacro %}

-- The row of serialno_guards that the callers of a configurable scope share, and serialno_configure locks.
{% macro scope_gate() -%}
(CRC32(CONCAT(RTRIM(p_series), ':', RTRIM(p_scope))) + 2) MOD 32768
{%- endmacro %}

-- The row of serialno_guards that counts the new counters of a scope, given their key less its period.
{% macro tally(stem) -%}
(CRC32({{ stem }}) + 3) MOD 32768
{%- endmacro %}

-- Whether a plain read locks nothing, within a function or a trigger too.
{% macro reads_freely() -%}
@@{{ isolation }} <> 'SERIALIZABLE' AND (@@binlog_format = 'ROW' OR NOT @@log_bin)
{%- endmacro %}

-- Sets v_seen to the last number of a counter that is known to exist, as the caller's snapshot has it.
-- It stays null where the counter may be missing or uncommitted, and so must be approached through its
-- guard. In the settings that it tests for, the read would lock the gap in which the counter goes.
--
-- SERIALIZABLE that is set for one transaction shows in no variable. There the read locks. Within a
-- function or trigger it locks exclusively, as that is the strongest lock that they name these tables
-- with. Such a caller then queues on the guard, and has no shared lock to deadlock on.
{% macro look() -%}
IF {{ reads_freely() }} THEN
  SELECT MAX(current_no) INTO v_seen FROM serialno_guards LEFT JOIN `sequence` ON `key` = p_key
  WHERE guard = {{ guard("p_key") }};
END IF;
IF FALSE THEN
  SELECT 1 INTO v_seen FROM serialno_guards, `sequence` FOR UPDATE;
END IF
{%- endmacro %}

-- Looks from a routine that only functions and triggers call, or else through a function. Without
-- that function, or the right to the guards, every counter looks new.
{% macro find(in_function=false) -%}
BEGIN
  DECLARE CONTINUE HANDLER FOR 1142, 1305 SET v_seen = NULL;
  {{ look() if in_function else "SET v_seen = serialno_find(p_key)" }};
END
{%- endmacro %}

-- The usual call: one step of a counter that exists and stays within v_max. Sets `number` if it was taken.
-- Where the row is missing this locks a gap, on which the creators of different keys would deadlock.
{% macro step(number) -%}
{{ newest }} UPDATE `sequence` SET current_no = LAST_INSERT_ID(current_no + step)
WHERE `key` = p_key AND IF(current_no BETWEEN 0 AND v_max, step BETWEEN 1 AND v_max - current_no, FALSE);
SET {{ number }} = IF(ROW_COUNT() = 1, LAST_INSERT_ID(), NULL)
{%- endmacro %}

-- The same within a transaction, where v_seen says that the row is there. MySQL 5.7 always upserts:
-- there an upsert wants a wider lock than an UPDATE holds, and deadlocks when it follows one.
{% macro step_if_seen(number) -%}
{% if mysql5 %}
SET {{ number }} = NULL
{%- else %}
IF v_seen IS NOT NULL THEN
  {{ step(number) }};
END IF
{%- endif %}
{%- endmacro %}

-- Locks the counter p_key and sets v_last and v_step. If there is none, it leaves them alone and
-- inserts a row of no meaning, which the caller must settle or delete.
{% macro claim() -%}
claiming: BEGIN
  DECLARE v_seen BIGINT;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
  {{ find() }};
  IF v_seen IS NULL THEN
    CALL serialno_guard(p_key);
{% if not mysql5 %}
  ELSE
    {{ newest }} SELECT current_no, step INTO v_last, v_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
    IF v_last IS NOT NULL THEN
      LEAVE claiming;
    END IF;
{% endif %}
  END IF;
  {{ newest }} INSERT INTO `sequence` (`key`, current_no, step) VALUES (p_key, LAST_INSERT_ID(0), v_step)
  ON DUPLICATE KEY UPDATE step = IF(LAST_INSERT_ID(1), step, NULL);
  IF LAST_INSERT_ID() = 1 THEN
    {{ newest }} SELECT current_no, step INTO v_last, v_step FROM `sequence` WHERE `key` = p_key FOR UPDATE;
{% if mysql5 %}
  ELSE
    {{ widen_lock() }};
{% endif %}
  END IF;
END
{%- endmacro %}

-- Sets the counter that `claim` has locked.
{% macro settle(number) -%}
{{ newest }} UPDATE `sequence` SET current_no = {{ number }} WHERE `key` = p_key;
IF v_last IS NULL THEN
  CALL serialno_created(p_key);
END IF
{%- endmacro %}

-- On MySQL 5.7 an upsert wants a wider lock than a row's creator holds. Taking it at once, before
-- others wait for the row, spares the creator's next call a deadlock with them.
{% macro widen_lock() -%}
INSERT INTO `sequence` (`key`, current_no, step) VALUES (p_key, 0, 1) ON DUPLICATE KEY UPDATE step = step
{%- endmacro %}

-- Takes `number` from the counter's own row, whatever that needs, unless it is set already.
{% macro or_take(number) -%}
IF {{ number }} IS NULL THEN
  BEGIN
    DECLARE v_start, v_step, v_limit DECIMAL(20);
    DECLARE v_cycles BOOLEAN;
    CALL serialno_take(p_key, 1, {{ number }}, v_start, v_step, v_limit, v_cycles);
  END;
END IF
{%- endmacro %}

-- Takes v_number from p_key within a transaction, given what `read_mode` sets.
{% macro draw(in_function=false) -%}
IF NOT v_concurrent THEN
  {{ find(in_function) }};
  {{ step_if_seen("v_number") }};
ELSEIF v_concurrent THEN
  CALL serialno_lane(p_key, v_max, TRUE, v_number);
END IF;
{{ or_take("v_number") }}
{%- endmacro %}

-- Takes v_number from p_key in a procedure that has used `open`.
{% macro take() -%}
IF v_joined THEN
  CALL serialno_draw(p_key, v_number);
ELSE
  -- Locks end with each statement here, so a missing row may be tried for.
  {{ read_mode() }};
  IF NOT v_concurrent THEN
    {{ step("v_number") }};
  ELSEIF v_concurrent THEN
    BEGIN
      DECLARE EXIT HANDLER FOR 1142 BEGIN END;
      {{ newest }} UPDATE serialno_lanes SET last_no = LAST_INSERT_ID(last_no + step), used_at = {{ now() }}
      WHERE `key` = p_key AND lane = {{ lane() }} AND {{ has_numbers() }};
      SET v_number = IF(ROW_COUNT() = 1, LAST_INSERT_ID(), NULL);
    END;
  END IF;
  IF v_number IS NULL THEN
    {{ commit("COMMIT") }};
    IF v_concurrent THEN
      CALL serialno_lane(p_key, v_max, NOT @@autocommit, v_number);
    END IF;
    {{ or_take("v_number") }};
  END IF;
END IF
{%- endmacro %}

-- Sets `scope` to the spelling that names its counters, which is the first one seen with the hash v_fold.
-- Where a read would lock a gap, the INSERT finds the row, and only shares it. Without an alias of
-- its own, the read after that would lock as strongly as the routine's write.
{% macro spell(series, scope, spare) -%}
{% set spelling = "series = " ~ series ~ " AND fold = v_fold" %}
IF {{ reads_freely() }} THEN
  SELECT MAX(known.scope) INTO {{ spare }} FROM serialno_spellings AS known WHERE {{ spelling }};
ELSE
  SET {{ spare }} = NULL;
END IF;
IF {{ spare }} IS NULL AND v_fold IS NOT NULL AND CHAR_LENGTH({{ scope }}) <= 191 AND {{ is_writable() }} THEN
  IF {{ reads_freely() }} THEN
    CALL serialno_guard(HEX(v_fold));
  END IF;
  {{ newest }} INSERT IGNORE INTO serialno_spellings (series, fold, scope) VALUES ({{ series }}, v_fold, {{ scope }});
  {{ newest }} SELECT MAX(shared.scope) INTO {{ spare }} FROM serialno_spellings AS shared WHERE {{ spelling }} LOCK IN SHARE MODE;
END IF;
SET {{ scope }} = IFNULL({{ spare }}, {{ scope }})
{%- endmacro %}

-- NOW() stands still for as long as the caller's statement runs.
{% macro now() -%}
UNIX_TIMESTAMP(SYSDATE(6))
{%- endmacro %}

-- Connections that share a lane only wait for each other.
{% macro lane() -%}
CONNECTION_ID() MOD 1024
{%- endmacro %}

-- A block expires, so that a number is above all that were committed two seconds before.
{% macro has_numbers() -%}
last_no < end_no AND {{ now() }} - filled_at BETWEEN 0 AND 1.8
{%- endmacro %}

-- The number that follows `last`, over a row of serialno_series. Null where the counter is used up.
{% macro after(last, step) -%}
CASE WHEN {{ last }} IS NULL THEN start_no
  WHEN CAST({{ last }} AS DECIMAL(20)) + {{ step }} <= max_no THEN {{ last }} + GREATEST({{ step }}, 0)
  WHEN cycles THEN start_no END
{%- endmacro %}

{% macro refuse_stopped(stands_still, is_used_up) -%}
IF {{ stands_still }} THEN
  CALL serialno_fail('22023', 'counter ? would repeat its numbers. Give its row a step of 1 or more.', p_key);
ELSEIF {{ is_used_up }} THEN
  CALL serialno_fail('2200H', 'counter ? is used up. Raise the max of its series, or let it cycle.', p_key);
END IF
{%- endmacro %}

-- The number `steps` steps after `first`, or null where the counter is used up by then.
{% macro nth(first, steps) -%}
IF({{ first }} + ({{ steps }}) * v_step <= v_max, {{ first }} + ({{ steps }}) * v_step, IF(v_cycles,
  v_start + ({{ first }} + ({{ steps }}) * v_step - v_max - 1) DIV v_step * v_step
    MOD (v_max - v_start - (v_max - v_start) MOD v_step + v_step),
  NULL))
{%- endmacro %}
