//! `serialno.audit`.

use serialno_tests::pg::Server;

use crate::{INSERT, INVOICE, attach, invoices};

const AUDIT: &str = "SELECT concat_ws(' ', key, scope, period, problem, first, last, count) FROM serialno.audit('invoice')";

#[test]
fn a_read_only_transaction_gets_each_finding_with_its_scope_and_period() {
    let (_db, a) = invoices();
    a.refused(AUDIT, "22023", "no source");
    a.run(&format!("{} {INSERT}; DELETE FROM invoice", attach("")));
    a.run(
        "SELECT next_number('invoice', '', '2026-01-01'); SET default_transaction_read_only = on",
    );
    assert_eq!(
        a.texts(AUDIT),
        [
            "invoice:1:2027 1 2027 gap 1 1 1",
            "invoice:2026 2026 gap 1 1 1"
        ]
    );
}

#[test]
fn a_commit_during_the_audit_is_no_finding() {
    let (db, a) = invoices();
    a.run(&format!("{} {INSERT}", attach("")));
    a.run(
        "CREATE VIEW slow AS SELECT NULL::text AS number FROM pg_advisory_xact_lock_shared(1);
           SELECT serialno.add_source('invoice', 'slow', 'number')",
    );
    let b = db.connect();
    a.run("SELECT pg_advisory_lock(1)");
    let audit = b.start_blocked(AUDIT);
    a.run(INSERT);
    a.run("SELECT pg_advisory_unlock(1)");
    assert!(audit.finish().texts().is_empty());
}

#[test]
fn a_transactions_own_numbers_are_no_finding() {
    let (db, a) = invoices();
    a.run(&format!("{} {INSERT}", attach("")));
    a.run("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE invoice");
    db.connect().run(INSERT);
    a.run("INSERT INTO invoice (tenant) VALUES (1), (1)");
    assert!(a.texts(AUDIT).is_empty());
}

#[test]
fn a_standby_can_be_audited() {
    let primary = Server::start(&[]);
    let db = primary.database();
    db.connect().run(&format!(
        "{INVOICE} CREATE TABLE t (number text); SELECT serialno.attach('t', 'number', 'invoice');
         INSERT INTO t VALUES (NULL), (NULL); INSERT INTO t SELECT max(number) FROM t"
    ));
    let standby = primary.standby(&[]);
    standby.catch_up_with(&primary);
    let problems = db
        .on(&standby)
        .connect()
        .texts("SELECT problem FROM serialno.audit('invoice')");
    assert_eq!(problems, ["repeat"]);
}
