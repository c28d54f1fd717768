//! Which numbers a key gives.

use crate::take;
use serialno_tests::{golden, pg};

#[test]
fn every_way_of_calling_gives_the_original_procedures_numbers() {
    let s = pg::database().connect();
    for (row, case) in golden::procedure().iter().enumerate() {
        let [single, batch, statement] = ["single", "batch", "statement"].map(|way| {
            let key = format!("{way}{row}");
            if let Some((current_no, step)) = case.before {
                s.run(&format!(
                    "INSERT INTO serialno.sequence VALUES ('{key}', {current_no}, {step})"
                ));
            }
            key
        });
        assert_eq!(take(&s, &single, 4), case.results, "{case:?}");
        let sql = format!("SELECT next_sequences('{batch}', 4)");
        assert_eq!(s.ints(&sql), case.results, "{case:?}");
        let sql = format!("SELECT next_sequence('{statement}') FROM generate_series(1, 4)");
        assert_eq!(s.ints(&sql), case.results, "{case:?}");
        for key in [single, batch, statement] {
            let sql = format!("SELECT current_no FROM serialno.sequence WHERE key = '{key}'");
            assert_eq!(s.int(&sql), case.results[3], "{key} of {case:?}");
        }
    }
}

#[test]
fn keys_compare_as_in_the_original() {
    let s = pg::database().connect();
    let keys = [
        "a", "A", "a ", "a   ", " a", "", " ", "a\t", "é", "e\u{301}",
    ];
    assert_eq!(keys.map(|key| s.next(key)), [1, 1, 2, 3, 1, 1, 2, 1, 1, 1]);
    assert_eq!(s.peek("a  "), Some(3));
    assert_eq!(s.int("SELECT count(*) FROM serialno.sequence"), 7);
}

#[test]
fn a_row_written_with_trailing_spaces_is_not_a_second_counter() {
    let s = pg::database().connect();
    let insert = s.ask("INSERT INTO serialno.sequence VALUES ('k  ', 41, 1)");
    let expected = if insert.result.is_ok() { 42 } else { 1 };
    assert_eq!(s.next("k  "), expected);
    assert_eq!(s.int("SELECT count(*) FROM serialno.sequence"), 1);
}

#[test]
fn any_text_of_up_to_191_characters_is_a_key() {
    let s = pg::database().connect();
    let mut rng = fastrand::Rng::with_seed(1);
    let widest: String = (0..191)
        .map(|_| rng.char('\u{1F300}'..'\u{1F5FF}'))
        .collect();
    let (long, alike) = ("x".repeat(191), "x".repeat(190) + "y");
    let odd = [
        "it's", "a\\b", "%", "_", "\"", "$1", "{n}", ":", "a:", "a\nb", "'); --",
    ];
    for key in odd.into_iter().chain([&*widest, &long, &alike]) {
        assert_eq!(take(&s, key, 2), [1, 2], "{key}");
        let stored = "SELECT current_no FROM serialno.sequence WHERE key = $1";
        assert_eq!(
            s.client()
                .query_one(stored, &[&key])
                .unwrap()
                .get::<_, i64>(0),
            2
        );
    }
    assert_eq!(s.next(&format!("{long}{}", " ".repeat(5000))), 3);
}

#[test]
fn a_key_may_come_from_a_parameter_or_any_kind_of_text_column() {
    let s = pg::database().connect();
    let call = s.client().prepare("SELECT next_sequence($1)").unwrap();
    for expected in 1..=8 {
        for key in ["a", "b"] {
            assert_eq!(
                s.client()
                    .query_one(&call, &[&key])
                    .unwrap()
                    .get::<_, i64>(0),
                expected
            );
        }
    }
    s.run(
        "CREATE TABLE t (v varchar(9), c char(9), n name, compressed text);
         INSERT INTO t VALUES ('a', 'a', 'a', rpad('a', 100000))",
    );
    let calls = "SELECT next_sequence(v), next_sequence(c), next_sequence(n), next_sequence(compressed) FROM t";
    assert_eq!(s.ints(calls), [9, 10, 11, 12]);
}

#[test]
fn a_batch_equals_as_many_single_calls() {
    let s = pg::database().connect();
    let mut rng = fastrand::Rng::with_seed(2);
    for case in 0..60 {
        let (start, step) = (rng.i64(-5..10), rng.i64(1..6));
        let max = start + rng.i64(1..30);
        for key in [format!("batch{case}"), format!("single{case}")] {
            s.run(&if case % 2 == 0 {
                format!("SELECT serialno.define('{key}', start => {start}, step => {step}, max => {max}, cycle => true)")
            } else {
                format!("INSERT INTO serialno.sequence VALUES ('{key}', 999999 - {max}, {step})")
            });
        }
        for _ in 0..3 {
            let n = rng.usize(0..25);
            let batch = s.ints(&format!("SELECT * FROM next_sequences('batch{case}', {n})"));
            assert_eq!(batch, take(&s, &format!("single{case}"), n), "case {case}");
        }
        assert_eq!(
            s.next(&format!("batch{case}")),
            s.next(&format!("single{case}"))
        );
    }
}

#[test]
fn an_empty_batch_takes_nothing() {
    let s = pg::database().connect();
    assert_eq!(s.ints("SELECT next_sequences('k', 0)"), [0; 0]);
    assert_eq!(s.peek("k"), None);
    assert_eq!(s.next("k"), 1);
}

#[test]
fn a_batch_is_taken_whole_even_if_only_part_is_read() {
    let s = pg::database().connect();
    assert_eq!(
        s.ints("SELECT next_sequences('k', 10000000) LIMIT 2"),
        [1, 2]
    );
    assert_eq!(s.next("k"), 10_000_000 % 999_999 + 1);
}

#[test]
fn a_batch_for_each_row_goes_on_from_the_last() {
    let s = pg::database().connect();
    let lateral = "SELECT n FROM generate_series(1, 3) size, next_sequences('k', size) n";
    assert_eq!(s.ints(lateral), [1, 2, 3, 4, 5, 6]);
    assert_eq!(
        s.ints("SELECT next_sequences('k', size) FROM generate_series(0, 2) size"),
        [7, 8, 9]
    );
}

#[test]
fn many_calls_in_one_statement_are_all_stored() {
    let db = pg::database();
    let calls =
        "SELECT count(DISTINCT next_sequence('k' || g % 3)) FROM generate_series(1, 150000) g";
    assert_eq!(db.connect().int(calls), 50_000);
    assert_eq!(
        db.connect()
            .ints("SELECT current_no FROM serialno.sequence"),
        [50_000; 3]
    );
}

#[test]
fn planning_takes_no_number() {
    let s = pg::database().connect();
    s.run("CREATE TABLE t (n bigint PRIMARY KEY DEFAULT next_sequence('k'))");
    s.run("EXPLAIN SELECT * FROM t, next_sequences('k', 5) WHERE n = next_sequence('k')");
    s.run("PREPARE p AS INSERT INTO t DEFAULT VALUES RETURNING n");
    assert_eq!(s.peek("k"), None);
    assert_eq!([s.int("EXECUTE p"), s.int("EXECUTE p")], [1, 2]);
}

#[test]
fn a_new_column_numbers_the_rows_already_there() {
    let s = pg::database().connect();
    s.run("CREATE TABLE t AS SELECT generate_series(1, 3) AS id");
    s.run("ALTER TABLE t ADD n bigint DEFAULT next_sequence('k')");
    assert_eq!(s.ints("SELECT n FROM t ORDER BY id"), [1, 2, 3]);
    assert_eq!(s.next("k"), 4);
}

#[test]
fn each_database_has_its_own_counters() {
    let (a, b) = (pg::database().connect(), pg::database().connect());
    a.run("BEGIN");
    assert_eq!([a.next("k"), a.next("k"), b.next("k")], [1, 2, 1]);
}

#[test]
fn the_extension_can_be_installed_in_any_schema_and_again_after_a_drop() {
    let db = pg::Server::shared().empty_database("");
    let (a, b) = (db.connect(), db.connect());
    a.run("BEGIN; CREATE EXTENSION serialno");
    assert_eq!(take(&a, "k", 2), [1, 2]);
    a.run("ROLLBACK; CREATE EXTENSION serialno");
    assert_eq!([a.next("k"), b.next("k")], [1, 2]);

    a.run("DROP EXTENSION serialno; CREATE SCHEMA \"My App\"; CREATE EXTENSION serialno SCHEMA \"My App\"");
    assert_eq!(b.int("SELECT \"My App\".next_sequence('k')"), 1);
    assert_eq!(a.peek("k"), Some(1));

    a.run("BEGIN; SELECT \"My App\".next_sequence('k') FROM generate_series(1, 3)");
    a.run("DROP EXTENSION serialno; CREATE EXTENSION serialno");
    assert_eq!(a.next("k"), 1);
    a.run("COMMIT");
    assert_eq!(b.next("k"), 2);
}
