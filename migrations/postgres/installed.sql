{# The name and body of each routine that is installed. Without the views and triggers that come with them, none is. #}
{% from "postgres/routines/macros.sql" import is_ours %}
SELECT p.proname, p.prosrc FROM pg_proc p
WHERE {{ is_ours("p") }}
  AND (SELECT count(*) FROM pg_class WHERE relnamespace = to_regnamespace('serialno') AND relname IN ('counters', 'sources', 'settings')) = 3
  AND (SELECT count(*) FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
       WHERE c.relnamespace = to_regnamespace('serialno') AND starts_with(t.tgname, 'serialno_') AND t.tgenabled <> 'D') >= 5
