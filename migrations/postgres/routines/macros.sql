{# What several routines share. A macro costs no call at run time. #}

{# Runs with the owner's rights. Small tables must not get a plan that reads every old row version. #}
{% macro entry() -%}
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
{%- endmacro %}

{# The key as it is stored. #}
{% macro checked(key) -%}
CASE WHEN length(rtrim({{ key }}, ' ')) <= {{ max_key }} THEN rtrim({{ key }}, ' ') ELSE serialno.refuse_key({{ key }}) END
{%- endmacro %}

{# The advisory lock that callers of a series share, and a change of it takes alone. One of 32. #}
{% macro gate(name) -%}
1936028265, hashtext({{ name }} COLLATE "C") & 31
{%- endmacro %}

{# The one that every caller shares before that. #}
{% macro all_gates() -%}
1936028265, 32
{%- endmacro %}

{# Takes both locks, and is true where the transaction can write. #}
{% macro entered(name) -%}
(pg_advisory_xact_lock_shared({{ all_gates() }}) IS NOT NULL AND pg_advisory_xact_lock_shared({{ gate(name) }}) IS NOT NULL
        AND current_setting('transaction_read_only') = 'off')
{%- endmacro %}

{# The advisory lock on which the callers of a counter queue. They wake one at a time, where waiters on a row all wake. #}
{% macro queue(key) -%}
hashtextextended({{ key }} COLLATE "C", 1936028265)
{%- endmacro %}

{#
One of 32 settings that last as long as the transaction, and hold the ctid of a counter's row that it has locked.
A caller queues only while the setting is empty, which bounds its locks. It is a hint: the row lock keeps numbers apart.
#}
{% macro slot(queue) -%}
'serialno.row_' || ({{ queue }} & 31)::text
{%- endmacro %}

{# The highest number of a series' row. #}
{% macro top(s) -%}
coalesce({{ s }}.max, 9223372036854775807)
{%- endmacro %}

{# Whether the transaction reads from one snapshot throughout. #}
{% macro keeps_snapshot() -%}
current_setting('transaction_isolation') IN ('repeatable read', 'serializable')
{%- endmacro %}

{# Whether a key is one that the series `name` governs, or would. #}
{% macro of_series(key, name) -%}
({{ key }} = {{ name }} OR {{ key }} >= {{ name }} || ':' AND {{ key }} < {{ name }} || ';')
{%- endmacro %}

{# Whether the row `p` of pg_proc is one of serialno's routines. #}
{% macro is_ours(p) -%}
({{ p }}.pronamespace = to_regnamespace('serialno') OR {{ p }}.proname >= 'next_' AND {{ p }}.proname < 'next`' AND strpos({{ p }}.prosrc, ' serialno.take_') > 0)
{%- endmacro %}

{# The id of a counter's lanes, if it has any. #}
{% macro stock_of(key) -%}
SELECT t.id FROM serialno.stock t
WHERE t.key = {{ key }} AND t.home = 'serialno.sequence'::regclass::oid AND t.server_started = pg_postmaster_start_time()
{%- endmacro %}

{# Whether a lane is young enough that its numbers are above all those committed two seconds ago. #}
{% macro unexpired(lane) -%}
{{ lane }}.filled_at > clock_timestamp() - interval '1.8 s'
{%- endmacro %}

{# Whether the lane `l` belongs to the counter `k`, and can give that many numbers. #}
{% macro usable(count) -%}
l.stock = ({{ stock_of("k") }}) AND l.remaining >= {{ count }} AND {{ unexpired("l") }}
{%- endmacro %}

{# One of 8 settings that hold the lane which this connection last used. It is a hint, which saves looking at them all. #}
{% macro own_lane(key) -%}
'serialno.lane_' || ({{ queue(key) }} & 7)::text
{%- endmacro %}

{# Takes `count` numbers from a lane of `k` that nobody holds and that has `needed`, and returns the first. #}
{% macro step_lane(lane, count, needed) -%}
UPDATE serialno.lane u SET next_no = u.next_no + {{ count }} * u.step, remaining = u.remaining - {{ count }}
            WHERE u.ctid = (SELECT l.ctid FROM serialno.lane l WHERE {{ usable(needed) }} AND l.lane = {{ lane }}::integer FOR NO KEY UPDATE SKIP LOCKED)
            RETURNING u.next_no - {{ count }} * u.step
{%- endmacro %}
