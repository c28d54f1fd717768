-- The hash that all spellings of a scope share, or an empty one where its series tells them apart.
CREATE PROCEDURE {{ name }}(p_series {{ text }}, p_scope {{ text }}, OUT v_fold VARBINARY(32))
{{ traits }}
BEGIN
  -- MariaDB objects to a scope that the column's character set cannot hold.
  DECLARE CONTINUE HANDLER FOR 1977 BEGIN END;
  SET v_fold = '';
{% for fold, names in compiled %}
  IF p_series IN ({{ names }}) THEN
    SET v_fold = IFNULL({{ fold }}, '');
  END IF;
{% endfor %}
END
