//! Many connections, one counter.

use serialno_tests::{assert_distinct, assert_one_to, at_once, pg};

const LEVELS: [&str; 3] = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];

#[test]
fn rollback_gives_the_number_back() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    for (end, expected) in [("ROLLBACK", 1), ("ROLLBACK", 2), ("COMMIT", 4)] {
        a.run("BEGIN; SELECT next_sequence('k')");
        let waiter = b.start_blocked("SELECT next_sequence('k')");
        a.run(end);
        assert_eq!(waiter.finish().int(), expected);
    }
}

#[test]
fn a_lost_connection_gives_the_number_back() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.next("k");
    a.run("BEGIN; SELECT next_sequence('k') FROM generate_series(1, 5)");
    let waiter = b.start_blocked("SELECT next_sequence('k')");
    drop(a);
    assert_eq!(waiter.finish().int(), 2);
}

#[test]
fn all_who_wait_for_a_new_key_go_on_when_its_creator_rolls_back() {
    let db = pg::database();
    let creator = db.connect();
    creator.run("SELECT serialno.define('invoice')");
    let others: Vec<_> = (0..31).map(|_| db.connect()).collect();
    for (key, level) in ["plain", "invoice:a", "invoice:b"].into_iter().zip(LEVELS) {
        creator.run(&format!("BEGIN; SELECT next_sequence('{key}')"));
        let call = format!("BEGIN ISOLATION LEVEL {level}; SELECT next_sequence('{key}'); COMMIT");
        let waiters: Vec<_> = others.iter().map(|s| s.start_blocked(&call)).collect();
        creator.run("ROLLBACK");
        assert_one_to(31, waiters.into_iter().map(|waiter| waiter.finish().int()));
    }
}

#[test]
fn racing_to_create_keys_fails_nobody() {
    let db = pg::database();
    let sessions: Vec<_> = (0..16).map(|_| db.connect()).collect();
    for key in 0..20 {
        assert_one_to(16, at_once(&sessions, |_, s| s.next(&format!("k{key}"))));
    }
}

#[test]
fn different_keys_never_wait_for_each_other() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("SELECT serialno.define('invoice')");
    b.run("SET lock_timeout = '1ms'");
    for expected in [1, 2] {
        a.run("BEGIN; SELECT next_sequence('invoice:a'), next_sequence('x:a')");
        assert_eq!(
            ["invoice:b", "invoice", "x:b"].map(|key| b.next(key)),
            [expected; 3]
        );
        assert_eq!(b.next(&format!("invoice:new{expected}")), 1);
        a.run("COMMIT");
    }
}

#[test]
fn an_old_snapshot_gets_the_next_number() {
    for level in LEVELS {
        let db = pg::database();
        let (a, b) = (db.connect(), db.connect());
        b.next("old");
        a.run(&format!(
            "BEGIN ISOLATION LEVEL {level}; SELECT count(*) FROM pg_class"
        ));
        assert_eq!([b.next("old"), b.next("new")], [2, 1]);
        assert_eq!([a.next("old"), a.next("new"), a.next("old")], [3, 2, 4]);
        a.run("COMMIT");
        assert_eq!([b.next("old"), b.next("new")], [5, 3]);
    }
}

#[test]
fn sixteen_clients_with_rollbacks_leave_no_gap_at_any_isolation_level() {
    for level in LEVELS {
        let db = pg::database();
        let s = db.connect();
        s.run("CREATE TABLE orders (n bigint DEFAULT next_sequence('order'))");
        let kept = db.clients(16, |client, s| {
            let mut rng = fastrand::Rng::with_seed(client as u64);
            let mut kept = 0;
            for _ in 0..30 {
                let rows = rng.i64(1..4);
                s.run(&format!("BEGIN ISOLATION LEVEL {level}; SELECT 1"));
                s.run(&format!(
                    "INSERT INTO orders SELECT FROM generate_series(1, {rows})"
                ));
                if rng.u8(..4) == 0 {
                    s.run("SAVEPOINT p; INSERT INTO orders DEFAULT VALUES; ROLLBACK TO p");
                }
                if rng.u8(..4) == 0 {
                    s.run("ROLLBACK");
                } else {
                    s.run("COMMIT");
                    kept += rows;
                }
            }
            kept
        });
        assert_one_to(kept.iter().sum(), s.ints("TABLE orders"));
    }
}

#[test]
fn crossing_the_maximum_together_gives_each_number_once_a_lap() {
    let db = pg::database();
    db.connect()
        .run("INSERT INTO serialno.sequence VALUES ('k', 999599, 1)");
    let numbers = db.clients(16, |client, s| match client % 2 {
        0 => crate::take(&s, "k", 50),
        _ => [(); 10]
            .map(|()| s.ints("SELECT next_sequences('k', 5)"))
            .concat(),
    });
    let expected: Vec<i64> = (1..=400).chain(999_600..=999_999).collect();
    assert_eq!(assert_distinct(numbers.concat()), expected);
}

#[test]
fn calls_and_plain_sql_and_maintenance_share_a_counter() {
    let db = pg::database();
    let numbers = db.clients(8, |client, s| {
        let turn = |turn: usize| match client {
            0 | 1 => s.int(
                "INSERT INTO serialno.sequence AS s VALUES ('k', 1, 1)
                 ON CONFLICT (key) DO UPDATE SET current_no = s.current_no + 1 RETURNING current_no",
            ),
            2 => {
                let chores = ["VACUUM", "VACUUM FULL", "REINDEX TABLE", "ANALYZE"];
                if turn.is_multiple_of(5) {
                    s.run(&format!("{} serialno.sequence", chores[turn % 4]));
                }
                s.next("k")
            }
            _ => s.next("k"),
        };
        (0..100).map(turn).collect::<Vec<_>>()
    });
    assert_one_to(800, numbers.concat());
}

#[test]
fn peek_never_misses_a_counter_or_goes_back_under_traffic() {
    let db = pg::database();
    db.connect().next("k");
    db.clients(6, |client, s| {
        let mut seen = 1;
        for _ in 0..300 {
            let now = match client {
                0 => s.int("SELECT serialno.peek('k')"),
                1 => s.int("SELECT last FROM serialno.counters"),
                _ => s.next("k"),
            };
            assert!(now >= seen, "{now} after {seen}");
            seen = now;
        }
    });
}

#[test]
fn serializable_callers_do_not_fail_over_a_definition() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT serialno.define('a'), next_sequence('a')");
    b.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT serialno.define('b'), next_sequence('b')");
    a.run("COMMIT");
    b.run("COMMIT");
}

#[test]
fn serializable_callers_who_peek_do_not_fail() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("SELECT next_sequence('a'), next_sequence('b')");
    a.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT serialno.peek('a')");
    b.run(
        "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT serialno.peek('a'), next_sequence('a'); COMMIT",
    );
    assert_eq!(a.next("a"), 3);
    a.run("COMMIT");
}

#[test]
fn a_unique_index_added_to_the_table_never_hangs_a_call() {
    let s = pg::database().connect();
    s.next("a");
    s.run("CREATE UNIQUE INDEX ON serialno.sequence (current_no); SET statement_timeout = '2s'");
    let answer = s.ask("SELECT next_sequence('b')");
    assert!(
        matches!(answer.sqlstate(), Some("22023" | "23505")),
        "{answer:?}"
    );
}

#[test]
fn an_index_added_to_the_table_stays_correct() {
    let s = pg::database().connect();
    s.next("a");
    s.run("CREATE INDEX ON serialno.sequence (current_no); SET enable_seqscan = off");
    s.run("SELECT next_sequence('a'), next_sequence('b') FROM generate_series(1, 3)");
    assert_eq!(
        s.text("SELECT key FROM serialno.sequence WHERE current_no = 4"),
        "a"
    );
    assert_eq!(
        s.text("SELECT key FROM serialno.sequence WHERE current_no = 3"),
        "b"
    );
}
