//! How a call relates to its caller's transaction.

use crate::{Mode, in_both_modes, take};
use serialno_tests::assert_one_to;
use serialno_tests::pg::Server;

in_both_modes! {
    fn a_rollback_spends_the_number(mode: Mode) {
        let t = mode.setup("");
        assert_eq!(t.a.int("BEGIN; SELECT next_sequence('s'); ROLLBACK"), 1);
        assert_eq!(t.a.int("BEGIN; SAVEPOINT p; SELECT next_sequence('s'); ROLLBACK TO p"), 2);
        assert_eq!(t.a.int("SELECT next_sequence('s'); COMMIT"), 3);
    }

    fn an_open_transaction_holds_nobody_up(mode: Mode) {
        let t = mode.setup("");
        let b = t.db.connect();
        t.a.run("BEGIN");
        // Each turn outruns what was reserved, so each caller has blocks reserved for it.
        let turns = [(&t.a, 1), (&b, 999), (&t.a, 9000), (&b, 40_000)];
        let batch = |(session, n): (&serialno_tests::pg::Session, i64)| {
            session.ints(&format!("SELECT next_sequences('s', {n})"))
        };
        assert_one_to(50_000, turns.map(batch).concat());
    }

    fn a_call_writes_nothing_in_its_callers_transaction(mode: Mode) {
        let t = mode.setup("");
        t.a.run("BEGIN");
        take(&t.a, "s", 200);
        assert!(t.a.bool("SELECT pg_current_xact_id_if_assigned() IS NULL"));
    }

    fn no_isolation_level_causes_a_failure(mode: Mode) {
        let t = mode.setup("");
        let numbers = t.db.clients(8, |client, session| {
            let level = ["REPEATABLE READ", "SERIALIZABLE"][client % 2];
            let sql = format!(
                "BEGIN ISOLATION LEVEL {level}; SELECT count(*) FROM serialno.sequence;
                 SELECT next_sequences('s', 10); COMMIT"
            );
            (0..50).flat_map(|_| session.ints(&sql)).collect::<Vec<_>>()
        });
        assert_one_to(4000, numbers.concat());
    }

    fn a_read_only_transaction_is_refused_even_with_numbers_in_memory(mode: Mode) {
        let t = mode.setup(", prefetch => 10");
        assert_eq!(t.a.next("s"), 1);
        t.a.refused("BEGIN READ ONLY; SELECT next_sequence('s')", "25006", "\"s\"");
        assert_eq!(t.a.int("ROLLBACK; SELECT next_sequence('s')"), 2);
    }

    fn a_standby_is_refused(mode: Mode) {
        let t = mode.setup_on(&Server::start(&[]), "");
        t.a.next("s");
        let standby = t.db.on(&t.db.server().standby(&[])).connect();
        standby.refused("SELECT next_sequence('s')", "25006", "\"s\"");
        standby.fails("SELECT serialno.warm('s')", "25006");
        assert!(standby.peek("s") >= Some(1));
    }

    fn a_user_needs_the_grant_and_nothing_else(mode: Mode) {
        let t = mode.setup("");
        let role = t.db.role("app");
        let app = t.db.connect_as(&role);
        app.fails("SELECT next_sequence('s')", "42501");
        t.a.run(&format!("SELECT serialno.grant_usage('{role}')"));
        assert_one_to(100, take(&app, "s", 100));
    }

    fn a_database_that_is_read_only_by_default_serves_a_caller_that_may_write(mode: Mode) {
        let t = mode.setup("");
        for setting in [
            "default_transaction_read_only = on",
            "default_transaction_isolation = serializable",
            "statement_timeout = 1",
            "search_path = ''",
        ] {
            t.a.run(&format!("ALTER DATABASE {} SET {setting}", t.db.name()));
        }
        t.a.run("BEGIN");
        assert_one_to(200, take(&t.a, "s", 200));
        assert!(t.a.bool("SELECT pg_current_xact_id_if_assigned() IS NULL"));
    }

    fn a_series_can_be_used_in_the_transaction_that_defines_it(mode: Mode) {
        let t = mode.setup("");
        t.a.run(&format!("BEGIN; {}", mode.define("new", "")));
        assert_one_to(100, take(&t.a, "new", 100));
        t.a.run("COMMIT");
        assert_eq!(t.db.connect().next("new"), 101);
    }

    fn numbers_can_be_taken_in_the_transaction_that_creates_the_extension(mode: Mode) {
        let t = mode.setup("");
        let db = t.db.server().empty_database("");
        let b = db.connect();
        b.run("BEGIN; CREATE EXTENSION serialno");
        t.use_redis(&b);
        assert_eq!(b.int("SELECT next_serial('FRS', 202701); COMMIT"), 1);
        assert_eq!(db.connect().int("SELECT next_serial('FRS', 202701)"), 2);
    }

    fn a_caller_that_has_written_the_row_does_not_wait_for_itself(mode: Mode) {
        let t = mode.setup("");
        t.a.next("s");
        t.a.run("BEGIN; UPDATE serialno.sequence SET current_no = 5000");
        assert_eq!(take(&t.a, "s", 100), Vec::from_iter(5001..=5100));
        t.a.run("COMMIT");
        assert_eq!(t.db.connect().next("s"), 5101);
    }

    fn a_caller_that_has_locked_the_row_or_the_table_does_not_wait_for_itself(mode: Mode) {
        let t = mode.setup("");
        let mut last = t.a.next("s");
        for lock in ["SELECT FROM serialno.sequence FOR UPDATE", "LOCK serialno.sequence"] {
            let batch = t.a.ints(&format!("BEGIN; {lock}; SELECT next_sequences('s', 50000); COMMIT"));
            assert!(batch[0] > last, "{lock}");
            last = batch[49_999];
        }
        assert!(t.db.connect().next("s") > last);
    }
}
