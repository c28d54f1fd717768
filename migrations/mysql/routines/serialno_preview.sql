{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
-- What next_number would give now. It names no routine that writes, and so runs in a read-only transaction.
CREATE FUNCTION serialno_preview(p_series {{ text }}, p_scope {{ text }}, p_at {{ text }}) RETURNS {{ text }}
{{ traits }}
BEGIN
  DECLARE v_number, v_step BIGINT;
  DECLARE v_text {{ text }};
  {{ documents.variables() }};
  {{ documents.locate(false) }};
  {{ sql.refuse_long_key() }};
  SELECT MAX({{ sql.after("current_no", "counter.step") }}), MAX(counter.step), MAX(mode) = 'concurrent'
  INTO v_number, v_step, v_concurrent
  FROM serialno_series LEFT JOIN `sequence` AS counter ON `key` = p_key WHERE name = p_series;
  IF v_concurrent THEN
    BEGIN
      DECLARE EXIT HANDLER FOR NOT FOUND, 1142 BEGIN END;
      SELECT last_no + step INTO v_number FROM serialno_lanes
      WHERE `key` = p_key AND lane = {{ sql.lane() }} AND {{ sql.has_numbers() }};
    END;
  END IF;
  {{ sql.refuse_stopped("v_step < 1", "v_number IS NULL") }};
  {{ documents.print("v_number") }};
  RETURN v_text;
END
