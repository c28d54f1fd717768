//! The queue for a key behaves like any PostgreSQL lock.

use serialno_tests::pg::{self, Database, Session};

/// Two connections to a database where `a` and `b` are at 1.
fn two() -> (Database, Session, Session) {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("SELECT next_sequence('a'), next_sequence('b')");
    (db, a, b)
}

fn advisory_locks(s: &Session) -> i64 {
    s.int("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()")
}

#[test]
fn waiters_are_served_in_the_order_they_came() {
    let (db, a, _) = two();
    a.run("BEGIN; SELECT next_sequence('a')");
    let others: Vec<_> = (0..8).map(|_| db.connect()).collect();
    let queue: Vec<_> = others
        .iter()
        .map(|s| s.start_blocked("SELECT next_sequence('a')"))
        .collect();
    let blockers = format!("SELECT unnest(pg_blocking_pids({}))", others[0].pid());
    assert_eq!(a.ints(&blockers), [a.pid()]);
    a.run("COMMIT");
    let numbers: Vec<_> = queue
        .into_iter()
        .map(|waiter| waiter.finish().int())
        .collect();
    assert_eq!(numbers, Vec::from_iter(3..=10));
}

#[test]
fn a_wait_obeys_timeouts_and_cancel() {
    let (_db, a, b) = two();
    for holder in [
        "SELECT next_sequence('a')",
        "UPDATE serialno.sequence SET step = 1",
    ] {
        a.run(&format!("BEGIN; {holder}"));
        b.fails(
            "SET LOCAL lock_timeout = '10ms'; SELECT next_sequence('a')",
            "55P03",
        );
        b.fails(
            "SET LOCAL statement_timeout = '50ms'; SELECT next_sequence('a')",
            "57014",
        );
        let waiter = b.start_blocked("SELECT next_sequence('a')");
        waiter.cancel();
        waiter.finish().fails("57014");
        a.run("ROLLBACK");
    }
    assert_eq!(b.next("a"), 2);
}

#[test]
fn opposite_orders_are_a_detected_deadlock() {
    let (_db, a, b) = two();
    a.run("BEGIN; SET LOCAL deadlock_timeout = '10min'; SELECT next_sequence('a')");
    b.run("BEGIN; SET LOCAL deadlock_timeout = '10ms'; SELECT next_sequence('b')");
    let survivor = a.start_blocked("SELECT next_sequence('b')");
    b.fails("SELECT next_sequence('a')", "40P01");
    assert_eq!(survivor.finish().int(), 2);
}

#[test]
fn plain_sql_followed_by_a_call_does_not_deadlock_with_a_waiter() {
    for (first, key, expected) in [
        (
            "UPDATE serialno.sequence SET current_no = 10 WHERE key = 'a'",
            "a",
            11,
        ),
        (
            "SELECT FROM serialno.sequence WHERE key = 'a' FOR UPDATE",
            "a",
            2,
        ),
        (
            "SELECT FROM serialno.sequence WHERE key = 'a' FOR SHARE",
            "a",
            2,
        ),
        ("DELETE FROM serialno.sequence WHERE key = 'a'", "a", 1),
        (
            "INSERT INTO serialno.sequence VALUES ('new', 10, 1)",
            "new",
            11,
        ),
        ("LOCK serialno.sequence", "a", 2),
        ("TRUNCATE serialno.sequence", "a", 1),
    ] {
        let (_db, a, b) = two();
        a.run(&format!("BEGIN; {first}"));
        let waiter = b.start_blocked(&format!("SELECT next_sequence('{key}')"));
        assert_eq!(a.next(key), expected, "{first}");
        a.run("COMMIT");
        assert_eq!(waiter.finish().int(), expected + 1, "{first}");
    }
}

#[test]
fn losing_a_new_key_to_plain_sql_does_not_deadlock() {
    let db = pg::database();
    let [first, caller, gate, plain] = [(); 4].map(|()| db.connect());
    // The caller is stopped between finding no row and writing one: it must read its series
    // again, since a definition has changed, and the table of series is locked.
    first.run("BEGIN; SELECT next_sequence('new')");
    let call = caller.start_blocked("SELECT next_sequence('new')");
    gate.run("SELECT serialno.define('other')");
    gate.run("BEGIN; LOCK serialno.series");
    first.run("ROLLBACK");
    call.wait_event("relation");
    plain.run("BEGIN; INSERT INTO serialno.sequence VALUES ('new', 10, 1)");
    gate.run("COMMIT");

    call.wait_event("transactionid");
    assert_eq!(plain.next("new"), 11);
    plain.run("COMMIT");
    assert_eq!(call.finish().int(), 12);
}

#[test]
fn a_call_that_wrote_nothing_does_not_deadlock_with_plain_sql() {
    let (_db, a, b) = two();
    a.run("BEGIN; SELECT serialno.advance('new', 0)");
    b.run("BEGIN; INSERT INTO serialno.sequence VALUES ('new', 10, 1)");
    let waiter = a.start_blocked("SELECT next_sequence('new')");
    assert_eq!(b.next("new"), 11);
    b.run("COMMIT");
    assert_eq!(waiter.finish().int(), 12);
}

#[test]
fn a_waiter_notices_that_its_row_was_renamed() {
    let (_db, a, b) = two();
    a.run("BEGIN; UPDATE serialno.sequence SET key = 'z' WHERE key = 'a'");
    let waiter = b.start_blocked("SELECT next_sequence('a')");
    a.run("COMMIT");
    assert_eq!([waiter.finish().int(), a.next("z")], [1, 2]);
}

#[test]
fn plain_sql_waits_for_every_call_of_a_transaction() {
    let (_db, a, b) = two();
    a.run("BEGIN; SELECT next_sequence('a') FROM generate_series(1, 4)");
    let update = b.start_blocked(
        "UPDATE serialno.sequence SET current_no = current_no + 100 WHERE key = 'a' RETURNING current_no",
    );
    a.run("SELECT next_sequence('a') FROM generate_series(1, 4); COMMIT");
    assert_eq!(update.finish().int(), 109);
}

#[test]
fn a_foreign_key_to_a_counter_does_not_hold_up_calls() {
    let (_db, a, b) = two();
    a.run("CREATE TABLE t (key text REFERENCES serialno.sequence)");
    a.run("BEGIN; INSERT INTO t VALUES ('a')");
    assert_eq!(
        b.int("SET lock_timeout = '1ms'; SELECT next_sequence('a')"),
        2
    );
}

#[test]
fn rolling_back_to_a_savepoint_frees_the_key() {
    let (_db, a, b) = two();
    a.run("BEGIN; SAVEPOINT p; SELECT next_sequence('a')");
    let waiter = b.start_blocked("SELECT next_sequence('a')");
    a.run("ROLLBACK TO p");
    assert_eq!([waiter.finish().int(), a.next("a")], [2, 3]);
}

#[test]
fn a_prepared_transaction_holds_its_key_until_it_ends() {
    let (_db, a, b) = two();
    for (end, expected) in [("ROLLBACK", 2), ("COMMIT", 6)] {
        a.run("BEGIN; SELECT next_sequence('a') FROM generate_series(1, 3); PREPARE TRANSACTION 'holder'");
        let waiter = a.start_blocked("SELECT next_sequence('a')");
        b.run(&format!("{end} PREPARED 'holder'"));
        assert_eq!(waiter.finish().int(), expected);
    }
}

#[test]
fn users_advisory_locks_are_kept_apart() {
    let (db, a, b) = two();
    a.run("BEGIN; SELECT next_sequence('a'), pg_advisory_unlock_all()");
    let free = format!(
        "SELECT bool_and(pg_try_advisory_xact_lock(classid::int, objid::int)
                     AND pg_try_advisory_xact_lock(classid::bigint << 32 | objid::bigint))
         FROM pg_locks WHERE locktype = 'advisory' AND pid = {}",
        a.pid()
    );
    assert!(db.connect().bool(&free));
    let waiter = b.start_blocked("SELECT next_sequence('a')");
    a.run("COMMIT");
    assert_eq!(waiter.finish().int(), 3);
    assert_eq!(advisory_locks(&a), 0);
}

#[test]
fn a_hundred_thousand_keys_do_not_fill_the_lock_table() {
    let (_db, a, b) = two();
    a.run("BEGIN");
    assert_eq!(
        a.int("SELECT sum(next_sequence('k' || k)) FROM generate_series(1, 100000) k"),
        100_000
    );
    assert!(advisory_locks(&a) < 200);

    assert_eq!(
        b.int("SET LOCAL lock_timeout = '1ms'; SELECT next_sequence('other')"),
        1
    );
    let waiter = b.start_blocked("SELECT next_sequence('k99999')");
    assert_eq!(a.next("k99999"), 2);
    a.run("COMMIT");
    assert_eq!(waiter.finish().int(), 3);
}

#[test]
fn a_savepoint_for_each_key_does_not_fill_the_lock_table() {
    let (_db, a, _) = two();
    a.run(
        "BEGIN; DO $$ BEGIN FOR k IN 1..3000 LOOP
             BEGIN PERFORM next_sequence('k' || k); EXCEPTION WHEN division_by_zero THEN END;
         END LOOP; END $$",
    );
    assert!(advisory_locks(&a) < 200);
}

#[test]
fn define_waits_for_a_creator_that_holds_very_many_keys() {
    let (_db, a, b) = two();
    a.run("BEGIN; SELECT next_sequence('s' || k || ':a') FROM generate_series(1, 2000) k");
    let define = b.start_blocked("SELECT serialno.define('s2000', step => 10)");
    a.run("COMMIT");
    define.finish().rows();
    assert_eq!(a.next("s2000:a"), 11);
}

#[test]
fn a_waiting_define_does_not_deadlock_with_a_transaction_of_many_keys() {
    let (_db, a, b) = two();
    a.run("BEGIN; SELECT next_sequence('a')");
    let define = b.start_blocked("SELECT serialno.define('a')");
    a.run("SELECT next_sequence('k' || k) FROM generate_series(1, 100) k; COMMIT");
    define.finish().rows();
    assert_eq!(b.next("a"), 3);
}

#[test]
fn locks_that_a_rollback_released_do_not_count_against_a_transaction() {
    let (_db, a, b) = two();
    a.run("BEGIN");
    for _ in 0..100 {
        a.run("SAVEPOINT s; SELECT next_sequence('a'); ROLLBACK TO s");
    }
    assert_eq!(a.next("a"), 2);
    assert_eq!(advisory_locks(&a), 2);
    b.run("SELECT serialno.define('b')");
}
