//! Which numbers a key gives.

use crate::CALLS;
use mysql::prelude::Queryable;
use serialno_tests::mysql::{literal, on_each};
use serialno_tests::{assert_one_to, golden};

#[test]
fn every_routine_returns_what_the_original_did() {
    on_each(|db| {
        let a = db.connect();
        for case in golden::procedure() {
            let four_times = CALLS.map(|call| [call; 4].join(";"));
            for sql in four_times
                .iter()
                .map(String::as_str)
                .chain(["CALL next_sequences('k', 4)"])
            {
                a.run("DELETE FROM `sequence`");
                if let Some((current_no, step)) = case.before {
                    a.run(&format!(
                        "INSERT INTO `sequence` VALUES ('k', {current_no}, {step})"
                    ));
                }
                assert_eq!(a.ints(sql), case.results, "{case:?}: {sql}");
                assert_eq!(a.peek("k"), case.results.last().copied());
            }
        }
    });
}

#[test]
fn the_procedures_return_one_integer_column_named_current_no() {
    on_each(|db| {
        let a = db.connect();
        for call in [CALLS[0], CALLS[2], "CALL next_sequences('k', 1001)"] {
            let row: mysql::Row = a.client().query_first(call).unwrap().unwrap();
            let [column] = row.columns_ref() else {
                panic!("{row:?}")
            };
            assert_eq!(column.name_str(), "current_no");
            assert_eq!(
                column.column_type(),
                mysql::consts::ColumnType::MYSQL_TYPE_LONGLONG
            );
        }
    });
}

#[test]
fn keys_differ_in_all_but_trailing_spaces_whatever_the_sql_mode() {
    on_each(|db| {
        let a = db.connect();
        let long = "号".repeat(191);
        let keys = [
            "a", "A", " a", "a\t", "", "á", "号", "單", "😀", "😁", "'", "\\", "%", &long,
        ];
        for (round, mode) in (0..).zip(["", "ANSI,NO_BACKSLASH_ESCAPES", "TRADITIONAL"]) {
            a.run(&format!("SET sql_mode = '{mode}'"));
            for key in keys {
                assert_eq!(a.call(key), 2 * round + 1, "{key}");
                assert_eq!(a.next(&format!("{key}  ")), 2 * round + 2, "{key}");
            }
            for length in [192, 5000] {
                let key = literal(&"x".repeat(length));
                a.refused(&format!("SELECT next_sequence({key})"), "22001", "key");
                a.refused(&format!("CALL get_sequence_proc({key})"), "22001", "key");
            }
        }
    });
}

#[test]
fn a_null_or_a_bad_count_is_refused_and_changes_nothing() {
    on_each(|db| {
        let a = db.connect();
        a.refused("SELECT next_sequence(NULL)", "22004", "null");
        a.refused("CALL get_sequence_proc(NULL)", "22004", "null");
        a.refused("CALL next_sequences('k', NULL)", "22004", "\"k\"");
        a.refused("CALL next_sequences('k', -1)", "22023", "\"k\"");
        a.refused("CALL next_sequences('k', 10000001)", "22023", "10000000");
        assert!(a.ints("CALL next_sequences('k', 0)").is_empty());
        assert_eq!(a.int("SELECT COUNT(*) FROM `sequence`"), 0);
    });
}

#[test]
fn a_large_batch_comes_in_order_and_across_the_wrap() {
    on_each(|db| {
        let a = db.connect();
        for n in [999, 1000, 1001, 10_000, 23_456] {
            a.run("REPLACE INTO `sequence` VALUES ('k', 999000, 1)");
            let expected: Vec<i64> = (999_001..=999_999).chain(1..).take(n).collect();
            assert_eq!(a.ints(&format!("CALL next_sequences('k', {n})")), expected);
            assert_eq!(a.peek("k"), expected.last().copied());
        }
    });
}

#[test]
fn a_batch_whose_rows_cannot_be_made_is_an_error_not_a_short_answer() {
    on_each(|db| {
        let a = db.connect();
        a.run("SET sql_select_limit = 2");
        assert_eq!(a.ints("CALL next_sequences('k', 3)"), [1, 2, 3]);
        a.run("TRUNCATE serialno_integers");
        a.refused("CALL next_sequences('k', 3)", "22023", "serialno_integers");
        assert_eq!(a.peek("k"), Some(3));
    });
}

#[test]
fn each_row_of_a_statement_gets_its_own_number() {
    on_each(|db| {
        let a = db.connect();
        a.run("CREATE TABLE t (n BIGINT); INSERT INTO t SELECT next_sequence('k') FROM serialno_integers");
        assert_one_to(1000, a.ints("SELECT n FROM t"));
        a.run("UPDATE t SET n = next_sequence('again')");
        assert_one_to(1000, a.ints("SELECT n FROM t"));
    });
}

#[test]
fn a_call_leaves_the_last_insert_id_alone_and_no_warning() {
    on_each(|db| {
        let a = db.connect();
        a.run(
            "CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY, n BIGINT) AUTO_INCREMENT = 70",
        );
        a.run("INSERT INTO t (n) VALUES (0)");
        for begin in ["DO 0", "BEGIN"] {
            for call in CALLS {
                a.run(&format!("DELETE FROM `sequence`; {begin}"));
                for _ in 0..2 {
                    a.run(call);
                    assert_eq!(a.texts("SHOW WARNINGS"), [""; 0], "{call}");
                    assert_eq!(a.int("SELECT LAST_INSERT_ID()"), 70, "{call}");
                }
            }
        }
        a.run("INSERT INTO t (n) VALUES (next_sequence('k'))");
        assert_eq!(a.client().last_insert_id(), 71);
    });
}

#[test]
fn next_serial_counts_for_each_module_and_month() {
    on_each(|db| {
        let a = db.connect();
        let months =
            "202701, '202701', '2027-01', DATE '2027-01-31', TIMESTAMP '2027-01-31 23:59:59'";
        for (expected, ym) in (1..).zip(months.split(", ")) {
            assert_eq!(a.int(&format!("SELECT next_serial('FRS', {ym})")), expected);
        }
        assert_eq!(
            a.ints("SELECT next_serial('FRS', 202702), next_serial('frs', 202701)"),
            [1, 1]
        );
        assert_eq!(a.next("next_serial:FRS:202701"), 6);
        assert_eq!(
            a.text("SELECT next_number('next_serial', 'FRS', '2027-01-05')"),
            "FRS-2027010007"
        );
        a.refused("SELECT next_serial(NULL, 202701)", "22004", "next_serial");
        a.refused("SELECT next_serial('FRS', NULL)", "22004", "next_serial");
    });
}
