//! Each refusal has its SQLSTATE and a hint, names its key or series, and changes nothing.

use crate::state;
use serialno_tests::pg::{self, Session};

/// Each case is a call, and what its error must name.
fn assert_refused(s: &Session, sqlstate: &str, cases: &[(&str, &str)]) {
    let before = state(s);
    for (call, naming) in cases {
        s.refused(&format!("SELECT {call}"), sqlstate, naming);
    }
    assert_eq!(state(s), before);
}

#[test]
fn a_null_is_an_error_and_never_a_silent_null() {
    let s = pg::database().connect();
    assert_refused(
        &s,
        "22004",
        &[
            ("next_sequence(NULL)", "null"),
            ("next_sequences(NULL, 1)", "null"),
            ("next_sequences('order', NULL)", "null"),
            (
                "next_sequence(key) FROM (VALUES ('a'), ('a'), (NULL)) keys (key)",
                "null",
            ),
        ],
    );
}

#[test]
fn an_overlong_key_is_refused_and_never_cut() {
    let s = pg::database().connect();
    assert_refused(
        &s,
        "22001",
        &[
            ("next_sequence(repeat('x', 192))", "xxx"),
            ("next_sequence(repeat('号', 192))", "号号号"),
            ("next_sequences(repeat('x', 192), 2)", "xxx"),
            ("serialno.peek(repeat('x', 192))", "xxx"),
            ("serialno.advance(repeat('x', 192), 5)", "xxx"),
        ],
    );
    let huge = s.refused(
        "SELECT next_sequence(repeat('x', 10000000))",
        "22001",
        "xxx",
    );
    assert!(huge.message().len() < 500);
}

#[test]
fn a_batch_is_of_zero_to_ten_million() {
    let s = pg::database().connect();
    assert_refused(
        &s,
        "22023",
        &[
            ("next_sequences('order', -1)", "order"),
            ("next_sequences('order', 10000001)", "order"),
            ("next_sequences('order', 9223372036854775807)", "order"),
        ],
    );
}

#[test]
fn a_bad_definition_is_refused() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('old', start => 10, max => 20)");
    assert_refused(
        &s,
        "22023",
        &[
            ("serialno.define('new', step => 0)", "new"),
            ("serialno.define('new', step => -1)", "new"),
            ("serialno.define('new', start => 10, max => 9)", "new"),
            ("serialno.define('new', mode => 'fast')", "fast"),
            ("serialno.define('a:b')", "a:b"),
            ("serialno.define('old', step => 0)", "old"),
            ("serialno.define('old', max => 9)", "old"),
            ("serialno.define('old', start => 21)", "old"),
        ],
    );
}

#[test]
fn bad_administration_is_refused() {
    let s = pg::database().connect();
    s.next("order");
    assert_refused(
        &s,
        "22023",
        &[
            ("serialno.skip(-1)", "-1"),
            ("serialno.skip(1, 'nowhere')", "nowhere"),
            ("serialno.drop_series('nowhere')", "nowhere"),
            ("serialno.advance('order', 999999)", "order"),
        ],
    );
}

#[test]
fn administration_never_ignores_a_null() {
    let s = pg::database().connect();
    s.next("order");
    assert_refused(
        &s,
        "22023",
        &[
            ("serialno.define(NULL)", "name"),
            ("serialno.drop_series(NULL)", "name"),
            ("serialno.skip(NULL)", "null"),
            ("serialno.skip(1, NULL)", "series"),
            ("serialno.advance('order', NULL)", "last"),
            ("serialno.advance(NULL, 5)", "key"),
            ("serialno.restart(NULL)", "key"),
            ("serialno.forget(NULL)", "key"),
            ("serialno.forget_series(NULL)", "name"),
        ],
    );
}

#[test]
fn a_used_up_counter_stays_used_up() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('ticket', max => 3), next_sequence('ticket')");
    assert_refused(
        &s,
        "2200H",
        &[
            ("next_sequences('ticket', 3)", "ticket"),
            ("next_sequences('ticket:new', 4)", "ticket:new"),
            (
                "next_sequence('ticket') FROM generate_series(1, 3)",
                "ticket",
            ),
        ],
    );
    assert_eq!(s.ints("SELECT next_sequences('ticket', 2)"), [2, 3]);
    assert_refused(&s, "2200H", &[("next_sequence('ticket')", "ticket")]);
}

#[test]
fn sixty_four_bits_are_used_to_the_end_and_never_overflow() {
    let s = pg::database().connect();
    s.run(
        "SELECT serialno.define('top', start => 9223372036854775806);
         INSERT INTO serialno.sequence VALUES ('bottom', -9223372036854775807, -1),
                                              ('plain', 9223372036854775807, 9223372036854775807)",
    );
    assert_eq!(
        s.ints("SELECT next_sequences('top', 2)"),
        [i64::MAX - 1, i64::MAX]
    );
    assert_eq!([s.next("bottom"), s.next("plain")], [i64::MIN, 1]);
    assert_refused(
        &s,
        "2200H",
        &[
            ("next_sequence('top')", "top"),
            ("next_sequence('bottom')", "bottom"),
            ("serialno.skip(1, 'top')", "top"),
        ],
    );
}

#[test]
fn a_read_only_transaction_can_look_but_not_take() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('order'), next_sequence('order')");
    s.run("BEGIN; SELECT next_sequence('order'); SET TRANSACTION READ ONLY");
    s.refused("SELECT next_sequence('order')", "25006", "order");
    s.run("ROLLBACK");

    s.run("SET default_transaction_read_only = on");
    assert_refused(
        &s,
        "25006",
        &[
            ("next_sequence('order')", "order"),
            ("next_sequences('order', 2)", "order"),
            ("serialno.advance('order', 9)", "order"),
            ("serialno.restart('order')", "order"),
            ("serialno.forget('order')", "order"),
            ("serialno.forget_series('order')", "order"),
            ("serialno.skip(1, 'order')", "order"),
            ("serialno.define('order', step => 2)", "order"),
            ("serialno.drop_series('order', cascade => true)", "order"),
        ],
    );
    assert_eq!(s.peek("order"), Some(1));
    assert_eq!(s.int("SELECT last FROM serialno.counters"), 1);
}

#[test]
fn a_table_that_was_altered_never_crashes_the_server() {
    let server = pg::Server::start(&[]);
    for change in [
        "ALTER TABLE serialno.sequence ADD note text DEFAULT 'x'",
        "ALTER TABLE serialno.sequence DROP step CASCADE",
        "ALTER TABLE serialno.sequence DROP CONSTRAINT sequence_pkey CASCADE",
        "ALTER TABLE serialno.sequence RENAME TO renamed",
    ] {
        let s = server.database().connect();
        s.next("k");
        if s.ask(change).result.is_err() {
            continue;
        }
        let answer = s.ask("SELECT next_sequence('k'), next_sequence('new')");
        if answer.sqlstate().is_none() {
            assert_eq!(answer.ints(), [2, 1], "{change}");
        }
    }
    assert!(!server.log().contains("terminated by signal"));
}
