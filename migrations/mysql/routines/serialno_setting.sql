{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
-- What a scope has chosen, which then stays so until the transaction ends. Null leaves it to the series.
CREATE PROCEDURE serialno_setting(
  p_series {{ text }}, p_scope {{ text }}, OUT v_prefix {{ text }}, OUT v_zone {{ text }}, OUT v_year_starts INT,
  OUT v_past {{ long_text }})
{{ traits }}
BEGIN
  DECLARE v_changes, v_changes_seen BIGINT;
  {{ newest }} SELECT MAX(changes) INTO v_changes FROM serialno_guards AS gate
  WHERE guard = {{ sql.scope_gate() }} LOCK IN SHARE MODE;
  -- A locking read of a scope with no row would keep others from being configured. So the
  -- snapshot answers, unless it is older than the last change.
  SELECT MAX(changes), MAX(prefix), MAX(time_zone), MAX(year_starts), MAX(past_prefixes)
  INTO v_changes_seen, v_prefix, v_zone, v_year_starts, v_past
  FROM serialno_guards AS seen LEFT JOIN serialno_settings ON series = p_series AND scope = p_scope
  WHERE guard = {{ sql.scope_gate() }};
  IF (v_changes_seen = v_changes) IS NOT TRUE THEN
    {{ newest }} {{ documents.read_settings("v_prefix, v_zone, v_year_starts, v_past") }} LOCK IN SHARE MODE;
  END IF;
END
