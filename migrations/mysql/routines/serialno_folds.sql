-- The hash that all spellings of a scope share in a collation. It is empty where no column could hold the scope.
CREATE PROCEDURE {{ name }}(p_folding VARCHAR(64) CHARACTER SET ascii, p_scope {{ text }}, OUT v_fold VARBINARY(32))
{{ traits }}
BEGIN
  DECLARE CONTINUE HANDLER FOR 1977 SET v_fold = '';
{% for folding, fold in compiled %}
  IF p_folding = {{ folding }} THEN
    SET v_fold = IFNULL({{ fold }}, '');
  END IF;
{% endfor %}
END
