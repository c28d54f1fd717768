//! Looking at counters and moving them.

use crate::take;
use serialno_tests::{assert_distinct, pg};

#[test]
fn peek_takes_nothing_and_waits_for_nobody() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    assert_eq!(a.peek("k"), None);
    a.next("k");
    a.run("BEGIN; SELECT next_sequences('k', 4), next_sequence('new')");
    assert_eq!(
        [a.peek("k"), b.peek("k"), b.peek("new")],
        [Some(5), Some(1), None]
    );
    assert_eq!(b.ints("SELECT last FROM serialno.counters"), [1]);
}

#[test]
fn advance_only_goes_forward() {
    let s = pg::database().connect();
    s.run("SELECT serialno.advance('k', 41)");
    assert_eq!(s.next("k"), 42);
    s.run("SELECT serialno.advance('k', 7), serialno.advance('k', 42), serialno.advance('k', -1)");
    assert_eq!(s.next("k"), 43);
    s.run("SELECT serialno.define('s', start => 100), serialno.advance('s', 7)");
    assert_eq!(s.next("s"), 100);
    s.run("BEGIN; SELECT serialno.advance('k', 1000); ROLLBACK");
    assert_eq!(s.next("k"), 44);
}

#[test]
fn advance_under_traffic_repeats_nothing() {
    let numbers = pg::database().clients(8, |client, s| {
        let turn = |turn: i64| {
            let last = turn * 10 + client as i64;
            s.run(&format!("SELECT serialno.advance('k', {last})"));
            let number = s.next("k");
            assert!(number > last);
            number
        };
        (0..50).map(turn).collect::<Vec<_>>()
    });
    assert_eq!(assert_distinct(numbers.concat()).len(), 400);
}

#[test]
fn skip_moves_each_counter_as_that_many_calls_would() {
    let s = pg::database().connect();
    s.run(
        "SELECT serialno.define('s', step => 10), serialno.define('short', max => 5);
         SELECT next_sequence(key) FROM unnest('{s, s:a, sx, short}'::text[]) key;
         INSERT INTO serialno.sequence VALUES ('wraps', 999995, 1)",
    );
    s.run("SELECT serialno.skip(3, 's'), serialno.skip(0)");
    assert_eq!(["s", "s:a", "sx"].map(|key| s.next(key)), [41, 41, 2]);
    s.run("SELECT serialno.skip(10)");
    assert_eq!(
        ["s", "s:a", "sx", "wraps"].map(|key| s.next(key)),
        [151, 151, 13, 7]
    );
    s.fails("SELECT next_sequence('short')", "2200H");
}

#[test]
fn skip_waits_for_a_counter_in_use() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.next("k");
    a.run("BEGIN; SELECT next_sequence('k')");
    let skip = b.start_blocked("SELECT serialno.skip(100)");
    assert_eq!(a.next("k"), 3);
    a.run("COMMIT");
    skip.finish().rows();
    assert_eq!(a.next("k"), 104);
}

#[test]
fn restart_goes_back_to_the_start_and_keeps_the_step() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s', start => 100, step => 5)");
    s.run("INSERT INTO serialno.sequence VALUES ('k', 50, 7), ('s', 200, 5), ('s:a', 200, 5)");
    s.run("SELECT serialno.restart('s'), serialno.restart('k')");
    assert_eq!(take(&s, "s", 2), [100, 105]);
    assert_eq!(take(&s, "k", 2), [1, 8]);
    assert_eq!(s.next("s:a"), 205);
}

#[test]
fn forget_deletes_one_counter() {
    let s = pg::database().connect();
    s.run("SELECT next_sequences('k', 5), next_sequences('k:a', 5)");
    s.run("BEGIN; SELECT serialno.forget('k'); ROLLBACK");
    assert_eq!(s.next("k"), 6);
    s.run("SELECT serialno.forget('k ')");
    assert_eq!(s.peek("k"), None);
    assert_eq!([s.next("k"), s.next("k:a")], [1, 6]);
}

#[test]
fn forget_series_deletes_its_counters_and_keeps_the_definition() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s%', start => 100)");
    let keys = ["s%", "s%:a", "s%x", "sx:a", "s%;"];
    assert_eq!(keys.map(|key| s.next(key)), [100, 100, 1, 1, 1]);
    s.run("SELECT serialno.forget_series('s%')");
    assert_eq!(keys.map(|key| s.next(key)), [100, 100, 2, 2, 2]);
}

#[test]
fn a_caller_that_waited_behind_forget_starts_anew() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    b.run("SELECT next_sequences('k', 5)");
    a.run("BEGIN; SELECT serialno.forget('k')");
    let waiter = b.start_blocked("SELECT next_sequence('k')");
    a.run("COMMIT");
    assert_eq!(waiter.finish().int(), 1);
}

#[test]
fn administration_within_a_statement_sees_its_calls() {
    let s = pg::database().connect();
    for (key, change, expected) in [
        ("a", "advance('a', 1)", 4),
        ("b", "advance('b', 10)", 11),
        ("c", "skip(10)", 14),
        ("d", "restart('d')", 1),
        ("e", "forget('e')", 1),
    ] {
        let call = format!("next_sequence('{key}')");
        let row = s.texts(&format!(
            "SELECT {call}, {call}, {call}, serialno.{change}, {call}"
        ));
        assert_eq!(row[4], expected.to_string(), "{change}");
        assert_eq!(s.peek(key), Some(expected), "{change}");
    }
}

#[test]
fn the_counters_view_describes_each_counter() {
    let s = pg::database().connect();
    s.run(
        "SELECT serialno.define('s', step => 10, max => 100);
         SELECT * FROM next_sequences('s:acme', 2) a, next_sequences('plain', 2) b",
    );
    let view = "SELECT key, series, scope, period, mode, last, remaining FROM serialno.counters";
    assert_eq!(
        s.rows(&format!("{view} WHERE series = 's'")),
        [["s:acme", "s", "acme", "NULL", "gapless", "11", "8"]]
    );
    assert_eq!(
        s.rows(&format!("{view} WHERE key = 'plain'")),
        [["plain", "NULL", "NULL", "NULL", "gapless", "2", "999997"]]
    );
}

#[test]
fn administration_sees_past_an_old_snapshot() {
    for level in ["REPEATABLE READ", "SERIALIZABLE"] {
        let db = pg::database();
        let (a, b) = (db.connect(), db.connect());
        b.next("old");
        a.run(&format!(
            "BEGIN ISOLATION LEVEL {level}; TABLE serialno.sequence"
        ));
        b.run("SELECT next_sequence(key) FROM unnest('{old, new, gone, gone}'::text[]) key");

        assert_eq!([a.peek("old"), a.peek("new")], [Some(2), Some(1)]);
        a.run("SELECT serialno.advance('old', 10), serialno.forget('gone'), serialno.skip(100)");
        let view = a.texts("SELECT key, last FROM serialno.counters ORDER BY key");
        assert_eq!(view, ["new", "101", "old", "110"]);
        a.run("COMMIT");
        assert_eq!(["old", "new", "gone"].map(|key| b.next(key)), [111, 102, 1]);
    }
}
