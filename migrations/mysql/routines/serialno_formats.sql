{% import "mysql/documents.sql" as documents %}
-- Prints a number in one of the formats of this database's series.
CREATE PROCEDURE {{ name }}({{ documents.print_parameters() }})
{{ traits }}
BEGIN
  {{ documents.print_any(compiled) }};
END
