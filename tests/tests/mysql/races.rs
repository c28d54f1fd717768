//! Several connections at once.

use crate::{BINARY_LOG, CALLS};
use serialno_tests::mysql::{Database, Pending, Session, on_each, on_each_private};
use serialno_tests::{assert_distinct, assert_one_to};
use std::time::Instant;

fn first_taker_rolls_back(db: &Database, begin: &str, call: &str, waiters: i64) {
    let first = db.connect();
    first.run(&format!("DELETE FROM `sequence`; BEGIN; {call}"));
    let script = format!("{begin}; {call}; COMMIT");
    let waiting: Vec<Pending> = (0..waiters).map(|_| db.connect().start(&script)).collect();
    waiting.iter().for_each(Pending::wait_blocked);
    first.run("ROLLBACK");
    assert_one_to(waiters, waiting.into_iter().map(|it| it.finish().int()));
}

#[test]
fn when_a_keys_creator_rolls_back_those_who_wait_get_one_to_n() {
    on_each(|db| {
        first_taker_rolls_back(db, "BEGIN", CALLS[1], 31);
        first_taker_rolls_back(db, "BEGIN", "SELECT next_serial('FRS', 202701)", 6);
        for begin in [
            "BEGIN",
            "DO 0",
            "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN",
        ] {
            for call in CALLS {
                first_taker_rolls_back(db, begin, call, 6);
            }
        }
    });
}

#[test]
fn a_cancelled_waiter_holds_nobody_up() {
    on_each(|db| {
        let (creator, cancelled) = (db.connect(), db.connect());
        creator.run("BEGIN; SELECT next_sequence('k')");
        let waiter = cancelled.start_blocked("SELECT next_sequence('k')");
        creator.run(&format!("KILL QUERY {}", cancelled.id()));
        assert!(waiter.finish().result.is_err());
        creator.run("COMMIT");

        let newcomer = db.connect();
        newcomer.run("SET innodb_lock_wait_timeout = 1");
        assert_eq!(
            newcomer.texts(&format!("{}; SHOW WARNINGS", CALLS[1])),
            ["2"]
        );
        assert_eq!(cancelled.next("k"), 3);
    });
}

#[test]
fn a_deadlock_among_new_connections_is_reported_at_once() {
    on_each(|db| {
        for exists in [false, true] {
            let [a, b, c] = [(); 3].map(|()| db.connect());
            a.run("DELETE FROM `sequence`");
            if exists {
                a.run("INSERT INTO `sequence` VALUES ('10', 0, 1), ('11', 0, 1)");
            }
            let take = |key| format!("SELECT next_sequence('{key}')");
            a.run(&format!("BEGIN; {}", take(10)));
            b.run(&format!("BEGIN; {}", take(11)));
            let bystander = c.start_blocked(&take(11));
            let first = a.start_blocked(&format!("{}; COMMIT", take(11)));
            let began = Instant::now();
            let second = b.start(&format!("{}; COMMIT", take(10)));

            let answers = [bystander, first, second].map(Pending::finish);
            assert!(began.elapsed().as_secs() < 5);
            let failures: Vec<_> = answers.iter().filter_map(|it| it.sqlstate()).collect();
            assert_eq!(failures, ["40001"]);
        }
    });
}

#[test]
fn a_call_leaves_no_named_lock_or_variable_that_would_pin_a_proxy() {
    on_each(|db| {
        let routines = db.dump(&["--compact", "--routines", "-t", "-d"]);
        for word in ["GET_LOCK", "processlist", "@serialno"] {
            assert!(!routines.contains(word), "{word}");
        }
    });
}

#[test]
fn creators_that_roll_back_again_and_again_do_not_deadlock() {
    on_each(|db| {
        db.clients(8, |client, session| {
            for _ in 0..30 {
                assert_eq!(
                    session.int(&format!("BEGIN; {}; ROLLBACK", CALLS[client % 3])),
                    1
                );
            }
        });
    });
}

#[test]
fn the_binary_log_brings_no_deadlock_and_no_wait() {
    on_each_private(&BINARY_LOG, |server| {
        let db = server.database();
        for begin in ["BEGIN", "DO 0"] {
            for call in CALLS {
                first_taker_rolls_back(&db, begin, call, 6);
            }
        }
        other_keys_do_not_wait(&db);
    });
}

#[test]
fn new_scopes_that_ignore_case_do_not_deadlock_where_reads_lock() {
    on_each_private(&BINARY_LOG, |server| {
        server.connect().run("SET GLOBAL binlog_format = MIXED");
        let db = server.database();
        db.connect()
            .run("CREATE TABLE t (tenant VARCHAR(9) COLLATE utf8mb4_general_ci, n INT)");
        db.serialno()
            .apply("[series.s]\nattach = [{ table = 't', column = 'n', scope_column = 'tenant' }]");
        db.clients(8, |client, session| {
            for scope in 0..40 {
                let stem = ["a", "A", "b", "B"][client % 4];
                session.run(&format!(
                    "SELECT next_number('s', '{stem}{scope}', CURDATE())"
                ));
            }
        });
        let counts = "SELECT COUNT(*), MIN(current_no) FROM `sequence`";
        assert_eq!(db.connect().ints(counts), [80, 4]);
    });
}

fn other_keys_do_not_wait(db: &Database) {
    db.serialno().apply("[series.invoice]");
    for take in [Session::next, Session::call] {
        let (a, b) = (db.connect(), db.connect());
        a.run("TRUNCATE `sequence`");
        for expected in [1, 2] {
            for prefix in ["invoice", "plain"] {
                a.run("BEGIN");
                b.run("BEGIN");
                for (session, scope) in [(&a, "a"), (&b, "b"), (&a, "c"), (&b, "d")] {
                    assert_eq!(take(session, &format!("{prefix}:{scope}")), expected);
                }
                a.run("COMMIT");
                b.run("COMMIT");
            }
        }
    }
}

#[test]
fn holding_one_key_keeps_nobody_from_another() {
    on_each(other_keys_do_not_wait);
}

#[test]
fn a_holder_takes_more_numbers_while_others_wait() {
    on_each(|db| {
        let a = db.connect();
        a.run("BEGIN; DO next_sequence('k')");
        let waiting = [(); 2].map(|()| db.connect().start_blocked(CALLS[1]));
        assert_eq!(a.ints(&CALLS.join(";")), [2, 3, 4]);
        a.run("SELECT next_sequence(CONCAT('other', i)) FROM serialno_integers WHERE i < 400");
        assert_eq!(a.next("k"), 5);
        a.run("COMMIT");
        assert_eq!(assert_distinct(waiting.map(|it| it.finish().int())), [6, 7]);
    });
}

#[test]
fn an_old_snapshot_gets_the_next_number_under_the_newest_definition() {
    on_each(|db| {
        let (a, b) = (db.connect(), db.connect());
        // The default from MariaDB 11.6 on.
        a.ask("SET innodb_snapshot_isolation = ON");
        for (round, call) in (0..).zip(CALLS) {
            a.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            b.next("k");
            assert_eq!(a.int(call), 2 * round + 2);
            a.run("COMMIT");
        }
        a.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        db.serialno()
            .apply("[series.late]\nstart = 50\nformat = 'L{n}'");
        assert_eq!(
            a.text("SELECT next_number('late', '', serialno_today('late'))"),
            "L50"
        );
    });
}

#[test]
fn one_lap_across_the_maximum_has_each_number_once() {
    on_each(|db| {
        db.connect()
            .run("INSERT INTO `sequence` VALUES ('k', 999839, 1)");
        let numbers = db.clients(16, |client, session| match client % 4 {
            3 => session.ints(&["CALL next_sequences('k', 5)"; 4].join(";")),
            kind => session.ints(&[CALLS[kind]; 20].join(";")),
        });
        let expected: Vec<i64> = (1..=160).chain(999_840..=999_999).collect();
        assert_eq!(assert_distinct(numbers.concat()), expected);
    });
}

#[test]
fn random_rollbacks_leave_no_gap_at_any_isolation_level() {
    on_each(|db| {
        db.connect().next("k");
        let levels = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
        let kept = db.clients(12, |client, session| {
            let mut rng = fastrand::Rng::with_seed(client as u64);
            session.run(&format!(
                "SET SESSION TRANSACTION ISOLATION LEVEL {}",
                levels[client % 3]
            ));
            let attempt = |_| {
                let keep = rng.bool();
                let (call, end) = (
                    CALLS[rng.usize(..3)],
                    if keep { "COMMIT" } else { "ROLLBACK" },
                );
                Some(session.int(&format!("BEGIN; {call}; {end}"))).filter(|_| keep)
            };
            (0..40).filter_map(attempt).collect::<Vec<_>>()
        });
        let kept = [vec![1], kept.concat()].concat();
        assert_one_to(kept.len() as i64, kept);
    });
}

#[test]
fn serializable_set_for_one_transaction_does_not_deadlock() {
    on_each(|db| {
        let a = db.connect();
        a.next("k");
        for call in CALLS {
            let last = a.int("BEGIN; SELECT next_sequence('k')");
            let script =
                format!("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN; {call}; COMMIT");
            let waiting = [(); 3].map(|()| db.connect().start_blocked(&script));
            a.run("COMMIT");
            assert_one_to(3, waiting.map(|it| it.finish().int() - last));
        }
    });
}
