{#
The functions that applications call. They run with the caller's rights and only pass their arguments on, so a role that
may not use the schema serialno gets nowhere, even where a restore has dropped their own privileges.

Each type of date has an overload of its own and no default. An untyped '2027-01-01' then stays text, where it would
otherwise become a timestamptz in the connection's zone and could change year.
#}
{% set dates = [
    ["text", "NULL, NULL, @"],
    ["date", "@, NULL, NULL"],
    ["timestamp", "@::pg_catalog.date, NULL, NULL"],
    ["timestamptz", "NULL, @, NULL"],
] %}
{% set months = dates + [
    ["integer", "NULL, NULL, @::pg_catalog.text"],
    ["bigint", "NULL, NULL, @::pg_catalog.text"],
    ["numeric", "NULL, NULL, pg_catalog.trim_scale(@)::pg_catalog.text"],
] %}

{# `home` is the schema of the next_* functions. #}
{% macro function(name, arguments, returns, call, comment) -%}
{% set name = name if "." in name else "%1$s." ~ name -%}
EXECUTE format($create$
CREATE OR REPLACE FUNCTION {{ name }}({{ arguments }}) RETURNS {{ returns }}
{% if "SETOF" in returns -%}
LANGUAGE sql ROWS 100 AS $$ SELECT serialno.{{ call }} $$;
{%- else -%}
LANGUAGE plpgsql AS $$ BEGIN RETURN serialno.{{ call }}; END $$;
{%- endif %}
COMMENT ON FUNCTION {{ name }}({{ arguments }}) IS '{{ comment }}'
$create$, home);
{% endmacro %}

{% macro document(name, returns, routine, comment) -%}
{{ function(name, "series text", returns, routine ~ "(series, ''::pg_catalog.text, NULL, pg_catalog.now(), NULL)", comment) }}
{{ function(name, "series text, scope anycompatible", returns, routine ~ "(series, scope, NULL, pg_catalog.now(), NULL)", comment) }}
{%- for type, passed in dates %}
{{ function(name, "series text, scope anycompatible, at " ~ type, returns, routine ~ "(series, scope, " ~ passed | replace("@", "at") ~ ")", comment) }}
{%- endfor %}
{%- endmacro %}

{{ function("next_sequence", "key text", "bigint", "take_one(key)",
    "The next number of a counter. A key that no series governs starts at 1, wraps past 999999 and is gapless.") }}
{{ function("next_sequences", "key text, n bigint", "SETOF bigint", "take_many(key, n)",
    "The next n numbers of a counter, up to 10 million, for the price of one.") }}
{%- for type, passed in months %}
{{ function("next_serial", "module anycompatible, ym " ~ type, "bigint", "take_serial(module, " ~ passed | replace("@", "ym") ~ ")",
    "The next number of a module in a month: the counter next_serial:<module>:<yyyymm>.") }}
{{ function("next_serials", "module anycompatible, ym " ~ type ~ ", n bigint", "SETOF bigint", "take_serials(module, " ~ passed | replace("@", "ym") ~ ", n)",
    "The next n numbers of a module in a month, for the price of one.") }}
{%- endfor %}
{{ document("next_number", "text", "take_number", "The next number of a series, in its format, for a scope (empty for none) and a date (by default now).") }}
{{ document("serialno.key", "text STABLE", "find_key", "The key of the counter that next_number would take from.") }}
{{ document("serialno.preview", "text", "find_preview", "What next_number would return now. It takes nothing and waits for nobody.") }}
