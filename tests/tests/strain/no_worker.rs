//! Concurrent mode keeps its word when the worker cannot help.

use serialno_tests::pg::{self, Database, Server, Session};

fn without_workers(options: &str) -> (Database, Session) {
    let db = Server::start(&[
        "max_worker_processes = 0",
        "max_prepared_transactions = 1",
        "fsync = off",
    ])
    .database();
    let a = db.connect();
    a.run(&format!(
        "SELECT serialno.define('s', mode => 'concurrent'{options})"
    ));
    (db, a)
}

const CALL: &str = "SELECT next_sequence('s')";

#[test]
fn every_kind_of_rollback_spends_the_number() {
    let (db, a) = without_workers("");
    let b = db.connect();
    let many = format!("{CALL} FROM generate_series(1, 3)");
    let mut last = 0;
    for (script, spent) in [
        (format!("BEGIN; {CALL}; ROLLBACK"), 1),
        (format!("BEGIN; {many}; {many}; ROLLBACK"), 6),
        (
            format!("BEGIN; {CALL}; SAVEPOINT p; {many}; ROLLBACK TO p; COMMIT"),
            4,
        ),
        (
            format!("BEGIN; SAVEPOINT p; {CALL}; ROLLBACK TO p; {CALL}; ROLLBACK"),
            2,
        ),
        (
            format!("BEGIN; {CALL}; ROLLBACK; SELECT serialno.advance('s', 1)"),
            1,
        ),
    ] {
        a.run(&script);
        assert_eq!(b.next("s"), last + spent + 1, "{script}");
        last += spent + 1;
    }
    a.run(&format!("BEGIN; {CALL}; PREPARE TRANSACTION 'p'"));
    a.run("ROLLBACK PREPARED 'p'");
    assert_eq!(b.peek("s"), Some(last + 1));
    assert_eq!(b.next("s"), last + 2);
}

#[test]
fn a_spent_number_that_a_row_brings_back_is_not_issued_after_a_restart() {
    for (registration, afterwards) in [
        ("attach('doc', 'n', 's')", ""),
        ("add_source('s', 'doc', 'n')", "SELECT serialno.sync('s')"),
    ] {
        let (db, a) = without_workers("");
        a.run(&format!(
            "CREATE TABLE doc (n int); SELECT serialno.{registration}; {CALL}"
        ));
        let spent = a.int(&format!("BEGIN; {CALL}; ROLLBACK"));
        a.run(&format!("INSERT INTO doc VALUES ({spent}); {afterwards}"));
        db.server().restart();
        assert_eq!(db.connect().next("s"), spent + 1, "{registration}");
    }
}

#[test]
fn what_was_spent_never_undoes_an_advance() {
    const ADVANCE: &str = "SELECT serialno.advance('s', 100)";
    for options in ["", ", max => 1000, cycle => true"] {
        let (_db, a) = without_workers(options);
        a.run(CALL);
        a.run(&format!(
            "BEGIN; SAVEPOINT p; {ADVANCE}; {CALL}; ROLLBACK TO p; {CALL}; {ADVANCE}; COMMIT"
        ));
        assert!(a.next("s") > 100, "{options}");
    }
}

#[test]
fn a_number_stays_spent_when_the_advance_before_it_is_rolled_back() {
    let (_db, a) = without_workers("");
    a.run(&format!("BEGIN; {CALL}; ROLLBACK"));
    a.run(&format!(
        "BEGIN; SELECT serialno.advance('s', 100); {CALL}; ROLLBACK"
    ));
    assert_eq!(a.next("s"), 102);
}

#[test]
fn a_rollback_spends_numbers_across_a_wrap() {
    let (_db, a) = without_workers(", max => 10, cycle => true");
    a.run("SELECT next_sequences('s', 8)");
    a.run("BEGIN; SELECT next_sequences('s', 4); ROLLBACK");
    assert_eq!(a.next("s"), 3);
}

#[test]
fn what_was_spent_neither_undoes_a_restart_nor_outlives_one_that_is_rolled_back() {
    let (_db, a) = without_workers("");
    for back in [
        "SELECT serialno.restart('s')",
        "SELECT serialno.forget('s')",
        "UPDATE serialno.sequence SET current_no = 0",
        "TRUNCATE serialno.sequence",
    ] {
        let last = a.int("SELECT max(n) FROM next_sequences('s', 5) n");
        assert_eq!(a.int(&format!("BEGIN; {back}; {CALL}; ROLLBACK")), 1);
        assert_eq!(a.next("s"), last + 1, "{back}");
        a.run(&format!("BEGIN; {CALL}; ROLLBACK; {back}"));
        assert_eq!(a.next("s"), 1, "{back}");
    }
}

#[test]
fn the_worker_goes_on_after_numbers_that_were_spent_from_the_row() {
    let a = pg::database().connect();
    a.run("SELECT serialno.define('s', mode => 'concurrent')");
    let spent = a.int(&format!("BEGIN; LOCK serialno.sequence; {CALL}; ROLLBACK"));
    assert_eq!([spent, a.next("s")], [1, 2]);
}

#[test]
fn a_call_gets_its_number_while_a_lock_that_waits_for_it_keeps_the_worker_out() {
    for (held, queued) in [
        (
            "SELECT next_sequence('gapless')",
            "VACUUM FULL serialno.sequence",
        ),
        ("TABLE serialno.sequence", "VACUUM FULL serialno.sequence"),
        (
            "SELECT serialno.advance('next_serial:OLD:202701', 5)",
            "SELECT serialno.define('next_serial', max => 5000)",
        ),
    ] {
        let db = pg::database();
        let (a, b) = (db.connect(), db.connect());
        a.run(&format!("BEGIN; {held}"));
        let waiting = b.start_blocked(queued);
        assert_eq!(a.int("SELECT next_serial('FRS', 202701)"), 1, "{held}");
        a.run("ROLLBACK");
        waiting.finish().rows();
    }
}

#[test]
fn a_test_suite_that_forgets_and_rolls_back_starts_afresh_each_time() {
    let (_db, a) = without_workers("");
    for forget in ["forget_series", "forget", "restart"].repeat(2) {
        let script = format!("BEGIN; SELECT serialno.{forget}('s'); {CALL}; ROLLBACK");
        assert_eq!(a.int(&script), 1, "{forget}");
    }
}
