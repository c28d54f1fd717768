{% import "mysql/macros.sql" as sql %}
{% import "mysql/documents.sql" as documents %}
{% set arguments = "p_series, p_scope, p_prefix, p_zone, p_year_starts, p_next" %}
CREATE PROCEDURE serialno_configure({{ documents.choice_parameters() }})
{{ traits }}
BEGIN
  DECLARE v_done BOOLEAN DEFAULT FALSE;
  {{ sql.open() }};
  BEGIN
    DECLARE EXIT HANDLER FOR 1305 BEGIN END;
    SET v_done = serialno_chosen({{ arguments }});
  END;
  IF v_done IS NOT TRUE THEN
    IF @@autocommit AND NOT v_joined THEN
      CALL serialno_fail('22023',
        'cannot configure ? outside a transaction, as the functions are not installed. Start one.', p_series);
    END IF;
    SAVEPOINT serialno_configure;
    BEGIN
      DECLARE EXIT HANDLER FOR SQLSTATE '22023', SQLSTATE '22001', 1142, 1205
      BEGIN
        ROLLBACK TO serialno_configure;
        RESIGNAL;
      END;
      CALL serialno_choose({{ arguments }});
    END;
  END IF;
  {{ sql.close("COMMIT") }};
END
