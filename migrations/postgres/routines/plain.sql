{# Plain SQL on serialno.sequence is taken at its word. #}
{% from "postgres/routines/macros.sql" import entry, queue, slot %}

CREATE OR REPLACE FUNCTION serialno.trim_key() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    NEW.key := pg_catalog.rtrim(NEW.key::pg_catalog.text, ' '::pg_catalog.text);
    RETURN NEW;
END $$;
COMMENT ON FUNCTION serialno.trim_key IS 'Trigger: drops the trailing spaces of a key inserted with plain SQL, as calls do.';

CREATE OR REPLACE TRIGGER serialno_trim_key BEFORE INSERT ON serialno.sequence
FOR EACH ROW WHEN (NEW.key LIKE '% ') EXECUTE FUNCTION serialno.trim_key();

CREATE OR REPLACE FUNCTION serialno.counter_written() RETURNS trigger
{{ entry() }} AS $$
DECLARE
    slot text;
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM serialno.stock;
        RETURN NULL;
    END IF;
    DELETE FROM serialno.stock t WHERE t.key = OLD.key;
    -- Whoever heads the counter's queue is waiting for this transaction, which must not line up behind.
    slot := {{ slot(queue("OLD.key")) }};
    slot := set_config(slot, coalesce(nullif(current_setting(slot, true), ''), '(0,1)'), true);
    RETURN NULL;
END $$;
COMMENT ON FUNCTION serialno.counter_written IS 'Trigger: empties the lanes of a counter that plain SQL has changed.';

-- The routines turn that setting off, which is the cheapest way to tell their updates from others.
CREATE OR REPLACE TRIGGER serialno_written AFTER UPDATE ON serialno.sequence
FOR EACH ROW WHEN (current_setting('enable_seqscan') = 'on') EXECUTE FUNCTION serialno.counter_written();
CREATE OR REPLACE TRIGGER serialno_deleted AFTER DELETE ON serialno.sequence
FOR EACH ROW EXECUTE FUNCTION serialno.counter_written();
CREATE OR REPLACE TRIGGER serialno_truncated AFTER TRUNCATE ON serialno.sequence
FOR EACH STATEMENT EXECUTE FUNCTION serialno.counter_written();
