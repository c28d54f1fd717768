CREATE TRIGGER serialno_refuse BEFORE INSERT ON serialno.source
FOR EACH STATEMENT EXECUTE FUNCTION serialno.refuse_outside_restore('serialno.add_source or serialno.attach');
CREATE TRIGGER serialno_vet BEFORE INSERT ON serialno.source
FOR EACH ROW EXECUTE FUNCTION serialno.vet_source();
CREATE TRIGGER serialno_written AFTER INSERT OR UPDATE OR DELETE ON serialno.source
FOR EACH ROW EXECUTE FUNCTION serialno.source_written();
ALTER TABLE serialno.source ENABLE ALWAYS TRIGGER serialno_vet, ENABLE ALWAYS TRIGGER serialno_written;

CREATE EVENT TRIGGER serialno_follow_rename ON ddl_command_end
WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
EXECUTE FUNCTION serialno.follow_rename();
ALTER EVENT TRIGGER serialno_follow_rename ENABLE ALWAYS;

CREATE EVENT TRIGGER serialno_follow_drop ON sql_drop EXECUTE FUNCTION serialno.follow_drop();
ALTER EVENT TRIGGER serialno_follow_drop ENABLE ALWAYS;
