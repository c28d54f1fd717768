//! Another extension's callback may take numbers after this one has prepared for the commit.

use serialno_tests::library::Library;
use serialno_tests::pg::{self, Database, Session, literal};

/// Callbacks run newest first, so the neighbour's comes last.
fn beside_a_neighbour(db: &Database) -> Session {
    let (a, library) = (db.connect(), Library::compile(include_str!("neighbour.c")));
    a.run(&format!("LOAD '{}'", library.path().display()));
    a
}

fn at_commit(sql: &str) -> String {
    format!("SET LOCAL neighbour.before_commit = {}", literal(sql))
}

#[test]
fn numbers_taken_in_a_later_callback_are_counted() {
    let db = pg::database();
    for (key, sql) in [
        ("a", "SELECT next_sequence('a') FROM generate_series(1, 5)"),
        (
            "b",
            "DO $$ DECLARE n int; BEGIN FOR i IN 1..5 LOOP n := next_sequence('b'); END LOOP; END $$",
        ),
    ] {
        let a = beside_a_neighbour(&db);
        // The first of these loads the library within the commit.
        for last in [5, 10] {
            a.run(&format!("BEGIN; {}; COMMIT", at_commit(sql)));
            assert_eq!(db.connect().peek(key), Some(last), "{sql}");
        }
    }
}

#[test]
fn a_later_callback_leaves_commits_durable() {
    let a = beside_a_neighbour(&pg::database());
    let call = "SELECT next_sequence('k')";
    a.run(&format!("BEGIN; {call}; {}; COMMIT", at_commit(call)));
    assert_eq!(a.text("SHOW synchronous_commit"), "on");
    assert_eq!(a.next("k"), 3);
}
