//! Whose transaction a number is taken in.

use crate::CALLS;
use serialno_tests::mysql::{on_each, on_each_private};

#[test]
fn a_call_joins_an_open_transaction_and_never_commits_it() {
    on_each(|db| {
        let (a, b) = (db.connect(), db.connect());
        a.run("CREATE TABLE t (n INT)");
        for begin in ["SET autocommit = 1; BEGIN", "SET autocommit = 0"] {
            for call in CALLS {
                a.run(&format!("{begin}; INSERT INTO t VALUES (1)"));
                assert_eq!((a.int(call), a.int(call)), (1, 2), "{begin}; {call}");
                assert_eq!((b.peek("k"), b.int("SELECT COUNT(*) FROM t")), (None, 0));
                a.run("ROLLBACK");
            }
        }
    });
}

#[test]
fn a_procedure_commits_its_own_work_even_with_autocommit_off() {
    on_each(|db| {
        let (a, b) = (db.connect(), db.connect());
        let mut expected = 1..;
        for setting in [
            "autocommit = 1",
            "autocommit = 0",
            "completion_type = 'CHAIN'",
        ] {
            a.run(&format!("SET {setting}"));
            for call in [CALLS[0], CALLS[2], CALLS[0], CALLS[2]] {
                assert_eq!(Some(a.int(call)), expected.next());
                assert_eq!(b.peek("k"), Some(expected.start - 1), "{setting}; {call}");
            }
        }
    });
}

#[test]
fn a_function_joins_even_the_transaction_that_it_starts() {
    on_each(|db| {
        let a = db.connect();
        a.run("SET autocommit = 0");
        assert_eq!(a.next("k"), 1);
        a.run("ROLLBACK");
        assert_eq!(a.next("k"), 1);
        a.run("SAVEPOINT s");
        assert_eq!(a.next("k"), 2);
        a.run("ROLLBACK TO s");
        assert_eq!(a.call("k"), 2);
    });
}

#[test]
fn a_failed_call_keeps_the_callers_transaction_and_leaves_none_of_its_own() {
    on_each(|db| {
        let (a, b) = (db.connect(), db.connect());
        db.serialno().apply("[series.small]\nmax = 1");
        a.run("SET autocommit = 0; CALL get_sequence_proc('small')");
        for (round, failing) in (0..).zip([
            "CALL get_sequence_proc('small')",
            "CALL next_sequences('small', 2)",
        ]) {
            a.refused(failing, "2200H", "\"small\"");
            assert_eq!(Some(a.call("k")), b.peek("k"));

            a.next("k");
            a.refused(failing, "2200H", "\"small\"");
            a.run("COMMIT");
            assert_eq!(b.peek("k"), Some(2 * round + 2));
        }
    });
}

#[test]
fn a_cancelled_call_leaves_no_transaction_for_later_calls_to_join() {
    on_each(|db| {
        let (a, b) = (db.connect(), db.connect());
        for call in CALLS.into_iter().chain(["CALL next_sequences('k', 5)"]) {
            a.run("DELETE FROM `sequence`; BEGIN; DO next_sequence('k')");
            let waiting = b.start_blocked(call);
            a.run(&format!("KILL QUERY {}", b.id()));
            assert_eq!(waiting.finish().sqlstate(), Some("70100"), "{call}");
            a.run("COMMIT");
            assert_eq!((b.call("k"), a.peek("k")), (2, Some(2)), "{call}");
        }
    });
}

#[test]
fn a_read_only_transaction_is_refused() {
    on_each(|db| {
        let a = db.connect();
        a.run("START TRANSACTION READ ONLY");
        for call in CALLS {
            a.refused(call, "25006", "READ ONLY");
        }
    });
}

#[test]
fn an_acknowledged_number_outlives_kill_9() {
    on_each_private(&[], |server| {
        let db = server.database();
        let a = db.connect();
        assert_eq!(a.ints(&CALLS.join(";")), [1, 2, 3]);
        a.run("SET autocommit = 0; CALL get_sequence_proc('k'); DO next_sequence('uncommitted')");
        server.process().kill();
        server.process().start();
        // The server is still starting.
        assert_eq!(db.serialno().ok(&["next", "k", "--wait", "120"]), "5\n");
        assert_eq!(db.connect().next("uncommitted"), 1);
    });
}
