-- A procedure never starts a transaction: KILL QUERY runs no handler and would leave it open, for
-- later calls to join and lose. With autocommit on, each statement is safe by itself.
{% macro commit(verb) -%}
IF NOT (v_joined OR @@autocommit) THEN {{ verb }} AND NO CHAIN NO RELEASE; END IF
{%- endmacro %}

-- Sets v_joined where the caller has a transaction open.
{% macro joined() -%}
{% if mariadb %}
SET v_joined = @@in_transaction
{%- else %}
BEGIN
  DECLARE CONTINUE HANDLER FOR 1568 SET v_joined = TRUE;
  SET @@transaction_isolation = @@transaction_isolation;
END
{%- endif %}
{%- endmacro %}

-- A locking read sees the newest definition, and keeps it until the transaction ends.
-- The collation ignores trailing spaces, but "a :1" is no key of the series "a".
{% macro its_series() -%}
serialno_series
WHERE name = SUBSTRING_INDEX(p_key, ':', 1) AND LOCATE(' :', p_key) <> LOCATE(':', p_key) - 1
LOCK IN SHARE MODE
{%- endmacro %}

-- The usual call: one step of a counter that exists and stays within v_max. Sets `number` if it was taken.
-- Where the row is missing this locks a gap, on which the creators of different keys would deadlock.
{% macro step(number) -%}
{{ newest }} UPDATE `sequence` SET current_no = LAST_INSERT_ID(current_no + step)
WHERE `key` = p_key AND IF(current_no BETWEEN 0 AND v_max, step BETWEEN 1 AND v_max - current_no, FALSE);
IF ROW_COUNT() = 1 THEN
  SET {{ number }} = LAST_INSERT_ID(), v_callers_id = LAST_INSERT_ID(v_callers_id);
END IF
{%- endmacro %}

-- The number `steps` steps after `first`, or null where the counter is used up by then.
{% macro nth(first, steps) -%}
IF({{ first }} + ({{ steps }}) * v_step <= v_max, {{ first }} + ({{ steps }}) * v_step, IF(v_cycles,
  v_start + ({{ first }} + ({{ steps }}) * v_step - v_max - 1) DIV v_step * v_step
    MOD (v_max - v_start - (v_max - v_start) MOD v_step + v_step),
  NULL))
{%- endmacro %}

{% macro fiscal_year() -%}
(YEAR(v_day) - (MONTH(v_day) < v_year_starts))
{%- endmacro %}

{% macro quarter() -%}
((MONTH(v_day) + 12 - v_year_starts) MOD 12 DIV 3 + 1)
{%- endmacro %}
