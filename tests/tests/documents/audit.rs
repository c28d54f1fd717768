//! `serialno.audit`.

use serialno_tests::pg::Server;

use crate::{INSERT, INVOICE, attach, invoices};

const AUDIT: &str = "SELECT concat_ws(' ', key, scope, period, problem, first, last, count) FROM serialno.audit('invoice')";

#[test]
fn gaps_repeats_and_numbers_ahead_are_found_for_each_counter() {
    let (_db, a) = invoices();
    a.refused(AUDIT, "22023", "no source");
    a.run(&attach(""));
    a.run("INSERT INTO invoice (tenant) SELECT t FROM generate_series(1, 3) t, generate_series(1, 10)");
    assert!(a.texts(AUDIT).is_empty());
    a.run("DELETE FROM invoice WHERE tenant = 1 AND right(number, 2) IN ('01', '04', '05', '10');
           INSERT INTO invoice (tenant, number) VALUES (2, 'INV-2027-3'), (2, 'INV-2027-0020'), (2, 'INV-2027-0031'), (2, 'other');
           SELECT next_number('invoice', '', '2026-01-01'); SET default_transaction_read_only = on");
    assert_eq!(
        a.texts(AUDIT),
        [
            "invoice:1:2027 1 2027 gap 1 1 1",
            "invoice:1:2027 1 2027 gap 4 5 2",
            "invoice:1:2027 1 2027 gap 10 10 1",
            "invoice:2026 2026 gap 1 1 1",
            "invoice:2:2027 2 2027 repeat 3 3 2",
            "invoice:2:2027 2 2027 ahead 20 31 2",
        ]
    );
}

#[test]
fn a_gap_is_a_finding_only_in_a_gapless_series() {
    let (_db, a) = invoices();
    a.run(&format!(
        "SELECT serialno.define('invoice', mode => 'concurrent'); {}",
        attach("")
    ));
    a.run(&format!("BEGIN; {INSERT}; ROLLBACK; {INSERT}"));
    assert!(a.texts(AUDIT).is_empty());
    a.run("INSERT INTO invoice (number) VALUES ('INV-2027-0005')");
    assert_eq!(a.texts(AUDIT), ["invoice:1:2027 1 2027 ahead 5 5 1"]);
}

#[test]
fn sources_and_formats_are_audited_together() {
    let (_db, a) = invoices();
    a.run(&format!(
        "{} {INSERT}; SELECT serialno.define('invoice', format => 'R{{YY}}/{{n}}'); {INSERT}",
        attach("")
    ));
    a.run(
        "CREATE TABLE archive AS SELECT * FROM invoice WHERE id = 1;
           SELECT serialno.add_source('invoice', 'archive', 'number', 'tenant')",
    );
    assert_eq!(a.texts(AUDIT), ["invoice:1:2027 1 2027 repeat 1 1 2"]);
    a.run("DELETE FROM invoice WHERE id = 1");
    assert!(a.texts(AUDIT).is_empty());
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
