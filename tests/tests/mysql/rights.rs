//! Who may call, and where.

use crate::CALLS;
use serialno_tests::mysql::{Database, on_each, on_each_private};

const SERIES: &str = "[series.k]\nformat = 'K{n}'\n[series.busy]\nmode = 'concurrent'";

const FEWEST: [(&str, &str); 3] = [
    ("SELECT, INSERT, UPDATE", "`sequence`"),
    ("SELECT", "serialno_series"),
    ("SELECT", "serialno_integers"),
];

/// An account that may call, and has these rights on tables.
fn caller(db: &Database, grants: &[(&str, &str)]) -> String {
    let user = db.user("app", "EXECUTE");
    for (rights, table) in grants {
        db.connect()
            .run(&format!("GRANT {rights} ON {table} TO {user}"));
    }
    user
}

#[test]
fn an_account_with_no_right_to_guards_and_lanes_gets_its_numbers() {
    on_each(|db| {
        db.serialno().apply(SERIES);
        let app = db.connect_as(&caller(db, &FEWEST));
        for key in ["k", "busy", "plain"] {
            let calls = ["DO 0", "BEGIN"].map(|begin| CALLS.map(|call| (begin, call)));
            for (expected, (begin, call)) in (1..).zip(calls.concat()) {
                let call = call.replace("'k'", &format!("'{key}'"));
                let script = format!("{begin}; {call}; SHOW WARNINGS; COMMIT");
                assert_eq!(app.ints(&script), [expected], "{script}");
            }
        }
        assert_eq!(
            app.texts(
                "SELECT serialno_preview('k', '', CURDATE()); SELECT next_number('k', '', CURDATE());
                 CALL serialno_next_number('k', '', CURDATE()); SELECT next_serial('FRS', 202701)"
            ),
            ["K7", "K7", "K8", "1"]
        );
    });
}

#[test]
fn an_account_with_no_right_to_the_spellings_shares_their_counter() {
    on_each(|db| {
        let root = db.connect();
        root.run("CREATE TABLE t (tenant VARCHAR(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci, n INT)");
        db.serialno()
            .apply("[series.s]\nattach = [{ table = 't', column = 'n', scope_column = 'tenant' }]");
        let app = db.connect_as(&caller(db, &FEWEST));
        let call = |call: &str| app.ints(&format!("{call}; SHOW WARNINGS"));
        assert_eq!(call("SELECT next_number('s', 'ACME', CURDATE())"), [1]);
        root.run("INSERT INTO t (tenant) VALUES ('acme')");
        assert_eq!(root.int("SELECT n FROM t"), 2);
        assert_eq!(
            call("CALL serialno_next_number('s', 'Acme', CURDATE())"),
            [3]
        );
    });
}

#[test]
fn an_account_with_no_right_to_the_counters_is_told_so() {
    on_each(|db| {
        db.serialno().apply("[series.k]\nmode = 'concurrent'");
        let grants = [
            ("SELECT", "serialno_series"),
            ("SELECT", "serialno_integers"),
        ];
        let app = db.connect_as(&caller(db, &grants));
        for call in CALLS {
            app.refused(call, "42000", "sequence");
        }
    });
}

#[test]
fn a_read_only_server_refuses_even_an_account_that_may_write_there() {
    on_each_private(&[], |server| {
        let db = server.database();
        db.serialno()
            .apply(&format!("{SERIES}\nconfigurable = true"));
        let root = db.connect();
        root.run("DO next_sequence('k'), next_sequence('busy'); SET GLOBAL read_only = ON");
        let others = [
            "SELECT next_sequence('busy')",
            "CALL get_sequence_proc('busy')",
            "SELECT next_serial('FRS', 202701)",
            "SELECT next_number('k', '', CURDATE())",
            "CALL serialno_next_number('k', '', CURDATE())",
            "CALL serialno_configure('busy', '', NULL, NULL, NULL, 9)",
        ];
        for begin in ["DO 0", "BEGIN"] {
            for call in CALLS.into_iter().chain(others) {
                root.refused(&format!("{begin}; {call}"), "25006", "read-only server");
            }
        }
        assert_eq!(root.ints("SELECT current_no FROM `sequence`"), [1, 1]);
        assert_eq!(
            root.text("SELECT serialno_preview('k', '', CURDATE())"),
            "K2"
        );
    });
}
