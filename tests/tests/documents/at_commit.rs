//! What is particular to the extension in numbering at commit.

use serialno_tests::assert_one_to;
use serialno_tests::pg::{Database, Server, Session};

use crate::{INSERT, attach, invoices};

fn deferred(more: &str) -> (Database, Session) {
    let (db, a) = invoices();
    a.run(&attach(&format!(", at_commit => true {more}")));
    (db, a)
}

fn numbers(a: &Session) -> Vec<i64> {
    a.ints("SELECT coalesce(right(number, 4)::int, 0) FROM invoice ORDER BY id")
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

#[test]
fn counters_are_taken_after_the_other_deferred_work() {
    let (db, a) = deferred("");
    a.run(
        "CREATE TABLE product (id int PRIMARY KEY); INSERT INTO product VALUES (1);
           CREATE TABLE line (product int REFERENCES product DEFERRABLE INITIALLY DEFERRED)",
    );
    let (b, order) = (
        db.connect(),
        format!("{INSERT}; INSERT INTO line VALUES (1)"),
    );
    a.run(&format!("BEGIN; SELECT FROM product FOR UPDATE; {order}"));
    b.run(&format!("BEGIN; {order}"));
    let waiting = b.start_blocked("COMMIT");
    a.run("COMMIT");
    waiting.finish().rows();
    assert_eq!(numbers(&a), [1, 2]);
}

#[test]
fn a_waiting_row_is_numbered_or_refused_when_its_triggers_go() {
    let (_db, a) = deferred("");
    for change in [
        attach(""),
        "SELECT serialno.detach('invoice', 'number');".into(),
    ] {
        a.run(&format!("BEGIN; {INSERT}; {change} COMMIT"));
        a.run(&attach(", at_commit => true"));
    }
    a.run(&format!(
        "BEGIN; {INSERT}; DROP TRIGGER zz_serialno_number_take ON invoice"
    ));
    a.refused("COMMIT", "22023", "did not keep the number");
    a.run("ALTER TABLE invoice DISABLE TRIGGER zz_serialno_number_note");
    a.run(INSERT);
    assert_eq!(numbers(&a), [1, 2, 3]);
}

#[test]
fn rows_that_the_tables_triggers_update_while_they_wait_are_numbered_once() {
    for (timing, name) in [
        ("AFTER INSERT", "touch"),
        ("BEFORE UPDATE OF number", "touch"),
        ("AFTER UPDATE OF number", "zzz"),
    ] {
        let (_db, a) = deferred("");
        a.run(&format!(
            "CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS
                 $$BEGIN UPDATE invoice SET status = 'seen' WHERE id = NEW.id + 1; RETURN NEW; END$$;
             CREATE TRIGGER {name} {timing} ON invoice FOR EACH ROW EXECUTE FUNCTION touch()"
        ));
        a.run("INSERT INTO invoice (tenant) SELECT 1 FROM generate_series(1, 2100)");
        assert_eq!(numbers(&a), Vec::from_iter(1..=2100), "{timing}");
    }
}
