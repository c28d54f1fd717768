//! The procedures that hold the series' formats, and the one that gives formatted numbers.

use serialno_tests::assert_one_to;
use serialno_tests::mysql::{Load, on_each};

const FUNCTION: &str = "SELECT next_number('k', '', '2027-01-02')";
const PROCEDURE: &str = "CALL serialno_next_number('k', '', '2027-01-02')";

#[test]
fn a_format_changes_under_traffic_with_no_call_failing() {
    on_each(|db| {
        // Its last six digits are the number.
        let file = |round: u32| format!("[series.k]\nformat = '{round}{{n:6}}'\nmax = 999999");
        db.serialno().apply(&file(1));
        let joined = format!("BEGIN; {PROCEDURE}; COMMIT");
        let loads =
            [FUNCTION, PROCEDURE, &joined].map(|it| Load::start([db.connect(), db.connect()], it));
        for round in 2..=4 {
            db.serialno().apply(&file(round));
            loads.iter().for_each(Load::goes_on);
        }
        let mut printed = loads.map(Load::finish).concat();
        printed.sort_by_key(|it| it % 1_000_000);
        assert_eq!(
            [printed[0], printed[printed.len() - 1]].map(|it| it / 1_000_000),
            [1, 4]
        );
        assert_one_to(
            printed.len() as i64,
            printed.iter().map(|it| it % 1_000_000),
        );
    });
}

#[test]
fn each_of_many_formats_is_found() {
    on_each(|db| {
        let starts = ["A", "a", "A ", "é", "号", "😀", "'", "\\", "?", "Z", "~"];
        let series = |(n, start)| format!("[series.s{n}]\nformat = '''<{start}{{n}}>'''\n");
        db.serialno()
            .apply(&starts.iter().enumerate().map(series).collect::<String>());
        let a = db.connect();
        for (n, start) in starts.iter().enumerate() {
            let printed = a.text(&format!("SELECT next_number('s{n}', '', CURDATE())"));
            assert_eq!(printed, format!("<{start}1>"));
        }
        db.serialno().ok(&["status", "--exit-code"]);
    });
}

#[test]
fn either_twin_serves_and_without_both_no_number_is_spent() {
    on_each(|db| {
        db.serialno().apply("[series.k]\nformat = 'K{n}'");
        let a = db.connect();
        a.run("DROP PROCEDURE serialno_formats_a");
        assert_eq!([FUNCTION, PROCEDURE].map(|it| a.text(it)), ["K1", "K2"]);
        a.run("DROP PROCEDURE serialno_formats_b");
        for call in [FUNCTION, PROCEDURE] {
            a.refused(call, "22023", "Run serialno migrate");
        }
        db.serialno().ok(&["migrate"]);
        assert_eq!(a.text(PROCEDURE), "K3");
    });
}

#[test]
fn a_series_of_the_first_release_prints_before_it_is_compiled() {
    on_each(|db| {
        let a = db.connect();
        a.run(
            "INSERT INTO serialno_series (name, revision, format, resets, year_starts, template, width)
             VALUES ('k', 1, '~{FY}/{YY}-{n:3}{luhn}', 'yearly', 4, '~t~F/%y-~n~l', 3)",
        );
        let printed = a.text(&format!("BEGIN; {FUNCTION}; ROLLBACK"));
        assert!(printed.starts_with("~2026/27-001"), "{printed}");
        assert!(
            db.serialno()
                .ok(&["migrate"])
                .contains("serialno_formats_a")
        );
        assert_eq!(a.text(FUNCTION), printed);
    });
}

#[test]
fn the_procedure_needs_no_function_and_keeps_to_the_callers_transaction() {
    on_each(|db| {
        let bare = db.server().empty_database();
        bare.serialno().ok(&["migrate", "--procedures-only"]);
        for db in [db, &bare] {
            db.serialno().apply("[series.k]\nformat = '{scope:2}/{n}'");
            let (a, call) = (db.connect(), PROCEDURE.replace("''", "'7'"));
            assert_eq!(a.text(&format!("BEGIN; {call}; ROLLBACK")), "07/1");
            assert_eq!(
                a.texts(&format!(
                    "SET autocommit = 0; {call}; SHOW WARNINGS; ROLLBACK"
                )),
                ["07/1"]
            );
            a.refused(
                &PROCEDURE.replace("''", "'07'"),
                "22023",
                "starts with a zero",
            );
            assert_eq!(db.connect().ints("SELECT current_no FROM `sequence`"), [1]);
        }
    });
}

#[test]
fn a_number_joins_a_column_of_any_unicode_collation() {
    on_each(|db| {
        db.serialno().apply("[series.k]\nformat = 'K{n}'");
        let (a, number) = (db.connect(), "next_number('k', '', '2027-01-02')");
        let collations =
            "utf8mb4_bin utf8mb4_general_ci utf8mb4_unicode_ci utf8_general_ci utf16_bin";
        for (n, collation) in (1..).zip(collations.split(' ')) {
            a.run(&format!(
                "CREATE TABLE t{n} (c CHAR(1) COLLATE {collation}); INSERT INTO t{n} VALUES ('é')"
            ));
            assert_eq!(
                a.text(&format!("SELECT CONCAT({number}, '-', c) FROM t{n}")),
                format!("K{n}-é")
            );
        }
    });
}
