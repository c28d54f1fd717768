//! `serialno_configure` and `serialno_preview`, in transactions and beside other callers.

use serialno_tests::mysql::{Database, Session, on_each};

const SERIES: &str = "[series.inv]\nformat = '{prefix}{FY}-{n}'\nreset = 'yearly'\nconfigurable = true\nprefix = 'A-'";

fn take(scope: &str) -> String {
    format!("SELECT next_number('inv', '{scope}', '2027-02-01')")
}

fn configure(scope: &str, settings: &str) -> String {
    format!("CALL serialno_configure('inv', '{scope}', {settings})")
}

fn two_callers(db: &Database) -> [Session; 2] {
    db.serialno().apply(SERIES);
    [(); 2].map(|()| db.connect())
}

#[test]
fn configure_waits_for_its_scopes_callers_and_for_no_others() {
    on_each(|db| {
        let [a, b] = two_callers(db);
        a.run(&format!("BEGIN; {}", take("b")));
        for other in crate::neighbours_of_b(db) {
            b.run(&configure(other, "'X-', '+08:00', 4, 418"));
        }
        let own = b.start_blocked(&configure("b", "NULL, NULL, 4, NULL"));
        a.run("COMMIT");
        own.finish().refused("22023", "has counters");

        b.run(&format!(
            "BEGIN; {}",
            configure("d", "'Y-', '+08:00', 4, 7")
        ));
        assert_eq!(
            [take("e"), take("b")].map(|it| a.text(&it)),
            ["A-2027-1", "A-2027-2"]
        );
    });
}

#[test]
fn an_old_snapshot_gets_the_newest_settings_and_counters() {
    on_each(|db| {
        let [a, b] = two_callers(db);
        // The default from MariaDB 11.6 on.
        a.ask("SET innodb_snapshot_isolation = ON");
        for (settings, expected) in [("'X-', NULL, 4", "X-2026-1"), ("'Y-', NULL, 4", "Y-2026-2")] {
            a.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            b.run(&configure("a", &format!("{settings}, NULL")));
            assert_eq!(a.text(&format!("{}; COMMIT", take("a"))), expected);
        }
        a.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        b.run(&take("b"));
        a.refused(
            &configure("b", "NULL, NULL, 4, NULL"),
            "22023",
            "has counters",
        );
    });
}

#[test]
fn a_refused_configure_changes_nothing_with_or_without_the_functions() {
    on_each(|db| {
        let [a, _] = two_callers(db);
        let refuse = |begin: &str| {
            a.run(begin);
            a.refused(
                &configure("a", "'X-', NULL, NULL, 0"),
                "22023",
                "next is below",
            );
            a.run("COMMIT");
            let rows =
                "SELECT COUNT(*) FROM serialno_settings; SELECT COUNT(*) FROM `sequence`; COMMIT";
            assert_eq!(a.ints(rows), [0, 0], "{begin}");
        };
        ["DO 0", "BEGIN"].into_iter().for_each(refuse);
        a.run("DROP FUNCTION serialno_chosen; DROP FUNCTION serialno_find");
        a.refused(
            &configure("a", "'X-', NULL, NULL, 5"),
            "22023",
            "outside a transaction",
        );
        ["BEGIN", "SET autocommit = 0"].into_iter().for_each(refuse);
        a.run(&configure("a", "'X-', NULL, NULL, 5"));
        let number = db
            .connect()
            .text("CALL serialno_next_number('inv', 'a', UTC_DATE())");
        assert!(
            number.starts_with("X-") && number.ends_with("-5"),
            "{number}"
        );
    });
}

#[test]
fn preview_waits_for_nobody_and_runs_in_a_read_only_transaction() {
    on_each(|db| {
        let [a, b] = two_callers(db);
        let preview = take("a").replace("next_number", "serialno_preview");
        a.run(&format!(
            "{0}; BEGIN; {0}; {1}",
            take("a"),
            configure("a", "'X-', NULL, NULL, NULL")
        ));
        assert_eq!(
            b.text(&format!("START TRANSACTION READ ONLY; {preview}; COMMIT")),
            "A-2027-2"
        );
        a.run("COMMIT");
        assert_eq!([&preview, &take("a")].map(|it| b.text(it)), ["X-2027-3"; 2]);
    });
}
