//! Sources and attachments while their tables change.

use serialno_tests::pg::Server;

use crate::{INSERT, NUMBERS, attach, invoices};

const SOURCES: &str = "SELECT concat_ws(' ', tbl, col, scope_column, date_column, condition) FROM serialno.sources ORDER BY 1";

#[test]
fn an_attachment_follows_renames_and_changes_of_type() {
    for at_commit in [false, true] {
        let (db, a) = invoices();
        a.run(&attach(&format!(
            ", condition => $$status IN ('posted', 'new.status %1$I')$$, at_commit => {at_commit}"
        )));
        let b = db.connect();
        b.run(INSERT);
        a.run(r#"CREATE SCHEMA books; ALTER TABLE invoice SET SCHEMA books; ALTER TABLE books.invoice RENAME TO bill;
                 ALTER SCHEMA books RENAME TO ledger; SET search_path = ledger;
                 ALTER TABLE bill RENAME number TO swap; ALTER TABLE bill RENAME status TO number;
                 ALTER TABLE bill RENAME swap TO status; ALTER TABLE bill RENAME tenant TO "Company";
                 ALTER TABLE bill RENAME issued TO day;
                 ALTER TABLE bill ALTER status TYPE varchar(30), ALTER "Company" TYPE bigint, ALTER number TYPE varchar(20)"#);
        assert_eq!(
            a.text(SOURCES),
            "bill status Company day (new.number = ANY (ARRAY['posted'::text, 'new.status %1$I'::text]))"
        );
        b.run("SELECT serialno.forget_series('invoice'); INSERT INTO ledger.bill (number) VALUES ('draft'), ('new.status %1$I')");
        let numbers = a.texts("SELECT coalesce(status, 'none') FROM bill ORDER BY id");
        assert_eq!(numbers, ["INV-2027-0001", "none", "INV-2027-0002"]);

        a.run("ALTER TABLE bill ALTER number DROP DEFAULT; SELECT serialno.define('other');
               SELECT serialno.attach('bill', 'number', 'other', at_commit => true), serialno.detach('bill', 'status')");
        a.run("INSERT INTO bill (id) VALUES (9)");
        assert_eq!(
            a.text("SELECT concat(number, status) FROM bill WHERE id = 9"),
            "1"
        );
    }
}

#[test]
fn a_source_follows_a_rename_in_its_parent_or_its_view() {
    let (_db, a) = invoices();
    a.run("CREATE TABLE child () INHERITS (invoice); CREATE VIEW v AS TABLE invoice;
           SELECT serialno.add_source('invoice', t, 'number', condition => 'id>0') FROM unnest('{child,v}'::regclass[]) t;
           ALTER TABLE invoice RENAME number TO code; ALTER VIEW v RENAME number TO shown");
    assert_eq!(a.texts(SOURCES), ["child code id>0", "v shown id>0"]);
}

#[test]
fn a_source_goes_with_its_table_or_column_and_its_counters_stay() {
    for drop in ["TABLE invoice", "COLUMN", "OWNED"] {
        let (db, a) = invoices();
        let owner = db.owner();
        a.run(&format!(
            "ALTER TABLE invoice OWNER TO {owner}; {} {INSERT}",
            attach(", at_commit => true")
        ));
        db.connect_as(&owner).run(match drop {
            "COLUMN" => {
                "ALTER TABLE invoice DROP tenant, DROP number; INSERT INTO invoice DEFAULT VALUES"
            }
            "OWNED" => "DROP OWNED BY current_user",
            _ => "DROP TABLE invoice",
        });
        assert_eq!(a.int("SELECT count(*) FROM serialno.source"), 0);
        assert_eq!([a.next("invoice:1:2027"), a.next("invoice:2:2027")], [2, 1]);
    }
}

#[test]
fn a_column_that_a_source_reads_cannot_be_dropped() {
    let (_db, a) = invoices();
    a.run(&attach(", condition => $$status = 'posted'$$"));
    for column in ["tenant", "issued", "status"] {
        a.refused(
            &format!("ALTER TABLE invoice DROP {column}"),
            "2BP01",
            column,
        );
    }
    a.run("ALTER TABLE invoice DROP id");
    assert_eq!(a.text(INSERT), "INV-2027-0001");
}

#[test]
fn the_extension_is_dropped_only_with_its_triggers() {
    let (_db, a) = invoices();
    a.run(&format!("{} {INSERT}", attach(", at_commit => true")));
    a.fails("DROP EXTENSION serialno", "2BP01");
    a.run(&format!(
        "DROP EXTENSION serialno CASCADE; {INSERT}; ALTER TABLE invoice RENAME status TO state"
    ));
    a.run(&format!(
        "CREATE EXTENSION serialno; {} {} {INSERT}",
        crate::INVOICE,
        attach("")
    ));
    assert_eq!(a.texts(NUMBERS), ["INV-2027-0001", "none", "INV-2027-0002"]);
    a.run("DROP SCHEMA public CASCADE");
    assert_eq!(a.int("SELECT count(*) FROM pg_event_trigger"), 0);
}

#[test]
fn an_attachment_that_is_rolled_back_is_forgotten() {
    let (_db, a) = invoices();
    a.run("INSERT INTO invoice (number) VALUES ('INV-2027-0041')");
    a.run(&format!(
        "BEGIN; SAVEPOINT s; {} {INSERT}; ROLLBACK TO s",
        attach("")
    ));
    assert_eq!(a.next("invoice:1:2027"), 1);
}

#[test]
fn the_extensions_schema_is_not_dropped_while_tables_elsewhere_use_it() {
    for (column, setup) in [
        (
            "",
            "SELECT serialno.define('s'), serialno.attach('beta.doc', 'n', 's')",
        ),
        ("DEFAULT acme.next_sequence('s')", ""),
    ] {
        let db = Server::shared().empty_database("");
        db.connect().run(&format!(
            "CREATE SCHEMA acme; CREATE SCHEMA beta; CREATE SCHEMA idle; CREATE EXTENSION serialno SCHEMA acme;
             CREATE TABLE beta.doc (n bigint {column}); {setup}"
        ));
        let a = db.connect();
        a.refused(
            "DROP SCHEMA idle, acme CASCADE",
            "22023",
            "beta.doc still uses it",
        );
        assert_eq!(a.int("INSERT INTO beta.doc DEFAULT VALUES RETURNING n"), 1);
        a.run("DROP SCHEMA idle CASCADE; DROP SCHEMA acme, beta CASCADE");
    }
}

#[test]
fn faults_of_triggers_are_listed_and_mended() {
    let (_db, a) = invoices();
    a.run(&attach(", at_commit => true"));
    a.run("CREATE TABLE child () INHERITS (invoice); CREATE TABLE former () INHERITS (invoice);
           ALTER TABLE former NO INHERIT invoice; DROP TRIGGER zz_serialno_number_take ON former;
           DROP TRIGGER zz_serialno_number_note ON former; DROP TRIGGER zz_serialno_number_note ON child;
           ALTER TABLE invoice DISABLE TRIGGER zz_serialno_number_fill");
    let faults = "SELECT concat_ws(' ', tbl, col, series, right(trigger, 4), fault, on_table) FROM serialno.trigger_faults ORDER BY 1";
    let orphan = "former number fill orphaned former";
    assert_eq!(
        a.texts(faults),
        [
            orphan,
            "invoice number invoice fill disabled invoice",
            "invoice number invoice note missing child"
        ]
    );
    assert_eq!(
        a.texts("SELECT serialno.mend_triggers()"),
        ["public.invoice.number"]
    );
    assert_eq!(a.texts(faults), [orphan]);
    a.run("SELECT serialno.detach('former', 'number')");
    assert!(a.texts(faults).is_empty());
}
