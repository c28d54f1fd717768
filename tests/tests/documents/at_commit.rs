//! Numbering at commit.

use serialno_tests::assert_one_to;
use serialno_tests::pg::{Database, Server, Session};

use crate::{INSERT, NUMBERS, attach, invoices};

fn deferred(more: &str) -> (Database, Session) {
    let (db, a) = invoices();
    a.run(&attach(&format!(", at_commit => true {more}")));
    (db, a)
}

fn numbers(a: &Session) -> Vec<i64> {
    a.ints("SELECT coalesce(right(number, 4)::int, 0) FROM invoice ORDER BY id")
}

#[test]
fn an_open_transaction_holds_nobody_up() {
    let (db, a) = deferred("");
    a.run("BEGIN; INSERT INTO invoice (number) VALUES ('')");
    assert_eq!(a.texts(NUMBERS), ["none"]);
    db.connect().run("INSERT INTO invoice (number) VALUES ('')");
    a.run("COMMIT");
    assert_eq!(numbers(&a), [2, 1]);
    assert_eq!(
        a.text("UPDATE invoice SET number = NULL WHERE id = 1 RETURNING number"),
        "INV-2027-0002"
    );
}

#[test]
fn a_row_that_is_gone_by_the_commit_takes_no_number() {
    let (_db, a) = deferred(", condition => $$status = 'posted'$$");
    a.run(&format!("BEGIN; {INSERT}; ROLLBACK"));
    a.run(&format!(
        "BEGIN; {INSERT}; {INSERT}; {INSERT}; {INSERT};
         DELETE FROM invoice WHERE id = 2; UPDATE invoice SET status = 'draft' WHERE id = 3;
         SAVEPOINT s; {INSERT}; DELETE FROM invoice WHERE id = 4; ROLLBACK TO s;
         INSERT INTO invoice (id) VALUES (5) ON CONFLICT DO NOTHING;
         COMMIT"
    ));
    assert_eq!(numbers(&a), [0, 1, 2]);
    assert_eq!(a.peek("invoice:1:2027"), Some(2));
}

#[test]
fn rows_are_numbered_in_order_of_arrival_and_as_they_are_at_the_commit() {
    let (_db, a) = deferred("");
    a.run(&format!(
        "BEGIN; {INSERT}; {INSERT}; {INSERT};
         UPDATE invoice SET status = 'paid' WHERE id = 1; UPDATE invoice SET issued = '2026-12-31' WHERE id = 2;
         SAVEPOINT s; UPDATE invoice SET tenant = 2 WHERE id = 3; ROLLBACK TO s; COMMIT"
    ));
    assert_eq!(
        a.texts(NUMBERS),
        ["INV-2027-0001", "INV-2026-0001", "INV-2027-0002"]
    );
}

#[test]
fn set_constraints_numbers_at_once_and_a_rollback_to_a_savepoint_undoes_it() {
    let (_db, a) = deferred("");
    a.run(&format!(
        "BEGIN; {INSERT}; SAVEPOINT s; {INSERT}; SET CONSTRAINTS ALL IMMEDIATE"
    ));
    assert_eq!(numbers(&a), [1, 2]);
    a.run("INSERT INTO invoice (tenant) VALUES (1), (1)");
    assert_eq!(numbers(&a), [1, 2, 3, 4]);
    a.run("ROLLBACK TO s");
    assert_eq!(numbers(&a), [0]);
    a.run(&format!("{INSERT}; COMMIT"));
    assert_eq!(numbers(&a), [1, 2]);
}

#[test]
fn commits_in_a_procedure_number_their_own_rows() {
    let (_db, a) = deferred("");
    a.run(
        "DO $$BEGIN FOR i IN 1..4 LOOP
               INSERT INTO invoice DEFAULT VALUES; IF i = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
           END LOOP; END$$",
    );
    assert_eq!(numbers(&a), [1, 2, 3]);
}

#[test]
fn counters_touched_in_opposite_orders_do_not_deadlock() {
    let (db, gate) = deferred("");
    gate.run("CREATE TABLE receipt (LIKE invoice INCLUDING ALL);
              SELECT serialno.attach('receipt', 'number', 'invoice', 'tenant', 'issued', at_commit => true)");
    let (a, b) = (db.connect(), db.connect());
    a.run("BEGIN; INSERT INTO invoice (tenant) VALUES (1), (2); INSERT INTO receipt (tenant) VALUES (3)");
    b.run("BEGIN; INSERT INTO receipt (tenant) VALUES (3), (2); INSERT INTO invoice (tenant) VALUES (1)");
    // In the order of their rows, each would now hold what the other needs after the gate.
    gate.run("BEGIN; SELECT next_sequence('invoice:2:2027')");
    let commits = [a.start_blocked("COMMIT"), b.start_blocked("COMMIT")];
    gate.run("ROLLBACK");
    commits
        .into_iter()
        .for_each(|commit| drop(commit.finish().rows()));
    assert_eq!(gate.ints("SELECT last FROM serialno.counters"), [2, 2, 2]);
}

#[test]
fn a_posted_draft_does_not_deadlock_with_a_row_that_refers_to_it() {
    let (db, a) = deferred(", condition => $$status = 'posted'$$");
    a.run("CREATE TABLE line (invoice int REFERENCES invoice); INSERT INTO invoice (status) VALUES ('draft')");
    let b = db.connect();
    b.run(&format!("BEGIN; INSERT INTO line VALUES (1); {INSERT}"));
    a.run("BEGIN; UPDATE invoice SET status = 'posted'");
    let commit = a.start_blocked("COMMIT");
    b.run("COMMIT");
    commit.finish().rows();
    assert_eq!(numbers(&a), [2, 1]);
}

#[test]
fn random_rollbacks_and_upserts_leave_exactly_one_to_n_under_row_security() {
    let (db, a) = invoices();
    let (owner, app) = (db.owner(), db.role("app"));
    a.run(&format!(
        "ALTER TABLE invoice OWNER TO {owner}, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
         CREATE POLICY mine ON invoice TO {app} USING (tenant = current_setting('app.tenant')::int);
         GRANT SELECT, INSERT, UPDATE (status), DELETE ON invoice TO {app}"
    ));
    db.connect_as(&owner).run(&attach(", at_commit => true"));
    db.clients(32, |client, session| {
        let mut rng = fastrand::Rng::with_seed(client as u64);
        let isolation = ["READ COMMITTED", "REPEATABLE READ"][client % 2];
        session.run(&format!("SET ROLE {app}"));
        for _ in 0..12 {
            session.run(&format!("BEGIN ISOLATION LEVEL {isolation}"));
            for _ in 0..3 {
                let (tenant, id) = (rng.usize(1..4), client * 100 + rng.usize(..8));
                session.run(&format!(
                    "SET LOCAL app.tenant = {tenant};
                     INSERT INTO invoice (id, tenant) VALUES ({id}{tenant}, {tenant}) ON CONFLICT (id) DO UPDATE SET status = 'again'"
                ));
            }
            session.run(if rng.u8(..4) == 0 { "ROLLBACK" } else { "COMMIT" });
        }
    });
    for tenant in 1..4 {
        let issued = a.peek(&format!("invoice:{tenant}:2027")).unwrap();
        assert!(issued > 100);
        assert_one_to(
            issued,
            a.ints(&format!(
                "SELECT right(number, 4)::int FROM invoice WHERE tenant = {tenant}"
            )),
        );
    }
}

#[test]
fn two_columns_of_one_row_are_both_numbered() {
    let (_db, a) = deferred("");
    a.run(
        "ALTER TABLE invoice ADD entry bigint; SELECT serialno.define('journal');
           SELECT serialno.attach('invoice', 'entry', 'journal', at_commit => true)",
    );
    a.run("INSERT INTO invoice (tenant) VALUES (2), (1), (2)");
    assert_eq!(numbers(&a), [1, 1, 2]);
    assert_eq!(a.ints("SELECT entry FROM invoice ORDER BY id"), [1, 2, 3]);
    assert_eq!(a.peek("journal"), Some(3));
}

#[test]
fn a_commit_fails_rather_than_lose_a_number() {
    for answer in ["NULL", "OLD"] {
        let (_db, a) = deferred("");
        a.run(&format!(
            "CREATE FUNCTION frozen() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN {answer}; END$$;
             CREATE TRIGGER frozen BEFORE UPDATE ON invoice FOR EACH ROW EXECUTE FUNCTION frozen()"
        ));
        a.refused(INSERT, "22023", "did not keep the number");
        a.run(&format!("DROP TRIGGER frozen ON invoice; {INSERT}"));
        assert_eq!(numbers(&a), [1]);
    }
}

#[test]
fn rows_are_found_by_address_however_small_the_table_once_was() {
    let (_db, a) = deferred("");
    a.run(INSERT);
    a.run("ANALYZE invoice");
    a.run(INSERT);
    let scans = "SELECT pg_stat_get_xact_tuples_returned('invoice'::regclass)";
    a.run("BEGIN; INSERT INTO invoice (tenant) SELECT 1 FROM generate_series(1, 500)");
    let before = a.int(scans);
    a.run("SET CONSTRAINTS ALL IMMEDIATE");
    assert_eq!(a.int(scans), before);
    assert_one_to(502, numbers(&a));
}

#[test]
fn serializable_transactions_do_not_fail_over_their_numbers() {
    let (db, a) = deferred("");
    a.run(INSERT);
    let b = db.connect();
    for session in [&a, &b] {
        session.run(&format!("BEGIN ISOLATION LEVEL SERIALIZABLE; {INSERT}"));
    }
    b.run("COMMIT");
    a.run("COMMIT");
    assert_eq!(numbers(&a), [1, 3, 2]);
}

#[test]
fn an_upsert_that_writes_every_column_keeps_the_number() {
    let (_db, a) = deferred("");
    for _ in 0..2 {
        a.run("INSERT INTO invoice (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET number = EXCLUDED.number");
    }
    assert_eq!((numbers(&a), a.peek("invoice:1:2027")), (vec![1], Some(1)));
}

#[test]
fn a_prepared_transaction_is_numbered_when_it_is_prepared() {
    let db = Server::start(&["max_prepared_transactions = 1"]).database();
    let a = db.connect();
    a.run("SELECT serialno.define('s'); CREATE TABLE t (n int); SELECT serialno.attach('t', 'n', 's', at_commit => true)");
    for end in ["ROLLBACK", "COMMIT"] {
        a.run("BEGIN; INSERT INTO t VALUES (NULL); PREPARE TRANSACTION 'p'");
        a.run(&format!("{end} PREPARED 'p'"));
    }
    assert_eq!(a.ints("TABLE t"), [1]);
}
