//! A backend that runs out of memory fails one statement, and one that needed much gives it back.

#![cfg(target_os = "linux")]

use serialno_tests::pg::{Database, Server, Session};
use serialno_tests::process::{run, unprivileged};
use std::fs;

fn database(options: &str) -> Database {
    let server = Server::start(&["fsync = off", "jit = off", "autovacuum = off"]);
    let db = server.empty_database(options);
    db.connect().run("CREATE EXTENSION serialno");
    db
}

fn megabytes(a: &Session, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", a.pid())).unwrap();
    let value = status.split_once(field).unwrap().1;
    value
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<u64>()
        .unwrap()
        >> 10
}

/// A connection whose backend can grow by `room` megabytes.
fn capped(db: &Database, room: u64) -> Session {
    let a = db.connect();
    a.next("warm");
    let limit = (megabytes(&a, "VmSize") + room) << 20;
    run(unprivileged("prlimit").args([format!("--pid={}", a.pid()), format!("--as={limit}")]));
    a
}

fn take_keys(count: u64) -> String {
    format!(
        "SELECT sum(next_sequence('k:' || lpad(k::text, 180, '0'))) FROM (SELECT generate_series(1, {count}) k) keys"
    )
}

#[test]
fn more_keys_than_fit_fail_the_statement_and_nobody_else() {
    let db = database("");
    let other = db.connect();
    // What runs out first differs from one cap to the next.
    for room in [3, 8, 13] {
        let a = capped(&db, room);
        a.fails(&take_keys(3_000_000), "53200");
        assert_eq!(a.int(&take_keys(10)), other.int(&take_keys(10)) - 10);
    }
    assert!(!db.server().log().contains("terminated by signal"));
}

#[test]
fn text_that_cannot_be_copied_fails_the_statement_and_nobody_else() {
    for options in ["", "TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'"] {
        let db = database(options);
        let (a, other) = (capped(&db, 130), db.connect());
        a.run("CREATE TABLE t (n text); SELECT serialno.define('s')");
        for call in [
            "next_sequence(long)",
            "next_number('s', long)",
            "next_number('s', 'a', long)",
            "serialno.define('s', mode => long)",
            "serialno.define('s', format => long)",
            "serialno.define('s', time_zone => long)",
            "serialno.attach('t', long, 's')",
            "serialno.attach('t', 'n', 's', condition => long)",
            "serialno.use_redis(long)",
        ] {
            let answer = a.ask(&format!("SELECT {call} FROM repeat('é', 25000000) long"));
            let refused = matches!(answer.sqlstate(), Some("53200" | "22001" | "22023"));
            assert!(refused, "{call}: {:?}", answer.sqlstate());
        }
        assert_eq!([a.next("s"), other.next("s")], [1, 2]);
    }
}

#[test]
fn memory_is_given_back_when_the_transaction_ends() {
    let a = database("").connect();
    a.next("warm");
    for end in ["COMMIT", "ROLLBACK"] {
        let before = megabytes(&a, "RssAnon");
        a.run(&format!("BEGIN; {}", take_keys(80_000)));
        assert!(megabytes(&a, "RssAnon") > before + 15);
        // What is allocated last and kept stops the heap from simply shrinking.
        a.run(&format!(
            "SELECT next_sequence('{end}' || k) FROM generate_series(1, 3000) k; {end}"
        ));
        let after = megabytes(&a, "RssAnon");
        assert!(
            after <= before + 5,
            "{before} MB, and {after} MB after {end}"
        );
    }
}

#[test]
fn more_waiting_rows_than_fit_fail_the_statement_and_nobody_else() {
    let db = database("");
    let other = db.connect();
    other.run("CREATE TABLE t (n int); SELECT serialno.define('s'), serialno.attach('t', 'n', 's', at_commit => true)");
    for room in [4, 9] {
        let a = capped(&db, room);
        a.fails(
            "INSERT INTO t SELECT NULL FROM (SELECT generate_series(1, 2000000)) rows",
            "53200",
        );
        a.run("INSERT INTO t VALUES (NULL)");
    }
    assert_eq!(other.ints("SELECT n FROM t ORDER BY n"), [1, 2]);
    assert!(!db.server().log().contains("terminated by signal"));
}
