//! Defining, changing and dropping a series.

use crate::{state, take};
use serialno_tests::{assert_distinct, golden, pg};

#[test]
fn a_cycling_series_gives_the_original_pools_numbers() {
    let s = pg::database().connect();
    for (row, case) in golden::redis_pool().iter().enumerate() {
        let (start, step, max) = (case.start, case.step, case.max);
        s.run(&format!(
            "SELECT serialno.define('s{row}', start => {start}, step => {step}, max => {max}, cycle => true)"
        ));
        assert_eq!(take(&s, &format!("s{row}"), 12), case.results, "{case:?}");
    }
}

#[test]
fn a_series_governs_its_name_and_the_keys_under_it() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('in_v', start => 100)");
    for key in ["in_v", "in_v:", "in_v:a", "in_v:a:b"] {
        assert_eq!(s.next(key), 100, "{key}");
    }
    for key in [
        "in_", "in_vx", "IN_V", "inxv:a", "x:in_v", "in_v :a", "in_v;a",
    ] {
        assert_eq!(s.next(key), 1, "{key}");
    }
}

#[test]
fn a_series_has_no_maximum_unless_told() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s', start => 999999)");
    assert_eq!(take(&s, "s", 2), [999_999, 1_000_000]);
}

#[test]
fn taking_over_existing_keys_keeps_their_place_and_says_so() {
    let s = pg::database().connect();
    s.run("INSERT INTO serialno.sequence VALUES ('order:a', 999998, 1)");
    s.run("SELECT serialno.define('other')");
    assert!(s.notices().is_empty());
    s.run("SELECT serialno.define('order')");
    let notices = s.notices();
    assert!(
        notices.len() == 1 && notices[0].message().contains("order"),
        "{notices:?}"
    );
    assert_eq!(take(&s, "order:a", 2), [999_999, 1_000_000]);
}

#[test]
fn define_leaves_alone_what_is_not_passed() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s', start => 10, step => 5, max => 20, cycle => true)");
    let before = state(&s);
    s.run("SELECT serialno.define('s')");
    assert_eq!(state(&s), before);
    s.run("SELECT serialno.define('s', max => 25)");
    assert_eq!(take(&s, "s", 5), [10, 15, 20, 25, 10]);
}

#[test]
fn the_step_is_copied_into_counters_and_the_rows_step_is_used() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s', step => 10), next_sequence('s:a'), next_sequence('sx')");
    s.run("SELECT serialno.define('s', step => 100)");
    assert_eq!([s.next("s:a"), s.next("sx")], [101, 2]);
    s.run("UPDATE serialno.sequence SET step = 2 WHERE key = 's:a'");
    s.run("SELECT serialno.define('s', max => 1000)");
    assert_eq!(s.next("s:a"), 103);
}

#[test]
fn shards_share_a_series_without_meeting() {
    let numbers = (1..=3).flat_map(|shard| {
        let s = pg::database().connect();
        s.run(&format!(
            "SELECT serialno.define('s', start => {shard}, step => 3)"
        ));
        let before = take(&s, "s", 5);
        s.run("SELECT serialno.advance('s', 100), serialno.skip(7)");
        [before, take(&s, "s", 5)].concat()
    });
    assert_eq!(assert_distinct(numbers).len(), 30);
}

#[test]
fn a_new_start_does_not_move_a_counter_back() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s', start => 100), next_sequence('s')");
    s.run("SELECT serialno.define('s', start => 1)");
    assert_eq!([s.next("s"), s.next("s:new")], [101, 1]);
}

#[test]
fn a_change_that_would_reissue_numbers_is_refused() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s', max => 100, cycle => true), next_sequences('s:a', 50)");
    s.run("SELECT next_sequences('plain', 50)");
    let before = state(&s);
    s.refused("SELECT serialno.define('s', max => 10)", "22023", "s");
    s.refused(
        "SELECT serialno.define('plain', max => 10, cycle => true)",
        "22023",
        "plain",
    );
    assert_eq!(state(&s), before);
}

#[test]
fn raising_the_maximum_revives_a_used_up_counter() {
    let db = pg::database();
    let s = db.connect();
    s.run("SELECT serialno.define('s', max => 1), next_sequence('s')");
    s.fails("SELECT next_sequence('s')", "2200H");
    db.connect().run("SELECT serialno.define('s', max => 2)");
    assert_eq!(s.next("s"), 2);
}

#[test]
fn a_definition_follows_its_transaction() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("BEGIN; SAVEPOINT p; SELECT serialno.define('s', start => 100)");
    assert_eq!(a.next("s"), 100);
    a.run("ROLLBACK TO p");
    assert_eq!(a.next("s"), 1);
    a.run("ROLLBACK");

    assert_eq!(b.next("s:old"), 1);
    a.run("BEGIN; SELECT serialno.define('s', start => 200); PREPARE TRANSACTION 'definition'");
    let waiter = b.start_blocked("SELECT next_sequence('s:new')");
    a.run("COMMIT PREPARED 'definition'");
    assert_eq!(waiter.finish().int(), 200);
}

#[test]
fn a_change_takes_effect_within_a_statement() {
    let s = pg::database().connect();
    let calls = "SELECT next_sequence('s'), next_sequence('s'), serialno.define('s', step => 10), next_sequence('s')";
    let row = s.texts(calls);
    assert_eq!([&row[0], &row[1], &row[3]], ["1", "2", "12"]);
}

#[test]
fn an_old_snapshot_uses_the_newest_definition() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.next("s:old");
    a.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM serialno.series");
    b.run("SELECT serialno.define('s', start => 100, step => 10)");
    assert_eq!(take(&a, "s:new", 2), [100, 110]);
    a.run("SELECT serialno.define('s', max => 110)");
    assert_eq!(a.next("s:newer"), 100);
    a.fails("SELECT next_sequence('s:new')", "2200H");
}

#[test]
fn define_waits_for_a_counter_being_created_and_then_covers_it() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("BEGIN; SELECT next_sequence('s:a')");
    let define = b.start_blocked("SELECT serialno.define('s', step => 10)");
    a.run("COMMIT");
    define.finish().rows();
    assert_eq!(a.next("s:a"), 11);
}

#[test]
fn a_caller_that_waited_behind_define_obeys_the_new_maximum() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    b.run("SELECT serialno.define('s'), next_sequences('s', 5)");
    a.run("BEGIN; SELECT next_sequence('s'), serialno.define('s', max => 6)");
    let waiter = b.start_blocked("SELECT next_sequence('s')");
    a.run("COMMIT");
    waiter.finish().fails("2200H");
}

#[test]
fn a_lower_maximum_is_checked_against_numbers_not_yet_committed() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("SELECT serialno.define('s', max => 100, cycle => true), next_sequence('s')");
    a.run("BEGIN; SELECT next_sequences('s', 50)");
    let define = b.start_blocked("SELECT serialno.define('s', max => 10)");
    a.run("COMMIT");
    define.finish().fails("22023");
}

#[test]
fn deploys_can_define_one_series_at_once() {
    let db = pg::database();
    let numbers = db.clients(8, |_, s| {
        s.run("SELECT serialno.define('s', start => 100)");
        s.next("s")
    });
    assert_eq!(assert_distinct(numbers), Vec::from_iter(100..108));
}

#[test]
fn redefining_under_traffic_repeats_nothing_and_fails_no_call() {
    let db = pg::database();
    db.connect().run("SELECT serialno.define('s')");
    let numbers = db.clients(6, |client, s| {
        let turn = |turn: usize| {
            if client == 0 {
                s.run(&format!(
                    "SELECT serialno.define('s', step => {})",
                    turn % 3 + 1
                ));
            }
            let scope = turn / 10;
            scope as i64 * 1_000_000 + s.next(&format!("s:{scope}"))
        };
        (0..100).map(turn).collect::<Vec<_>>()
    });
    assert_eq!(assert_distinct(numbers.concat()).len(), 600);
}

#[test]
fn a_series_with_counters_is_dropped_only_with_cascade() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('used', start => 100), serialno.define('unused', start => 100)");
    s.run("SELECT next_sequence('used:a'), next_sequence('used2')");
    s.refused("SELECT serialno.drop_series('used')", "22023", "used");
    s.run("SELECT serialno.drop_series('unused'), serialno.drop_series('used', cascade => true)");
    assert_eq!(
        [s.next("unused"), s.next("used:a"), s.next("used2")],
        [1, 1, 2]
    );
}

#[test]
fn drop_series_sees_a_counter_newer_than_its_snapshot() {
    let db = pg::database();
    let (a, b) = (db.connect(), db.connect());
    a.run("SELECT serialno.define('s')");
    a.run("BEGIN; SELECT next_sequence('s:a')");
    b.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    let drop = b.start_blocked("SELECT serialno.drop_series('s')");
    a.run("COMMIT");
    drop.finish().fails("22023");
}

#[test]
fn a_series_refuses_a_step_that_would_repeat_its_numbers() {
    let s = pg::database().connect();
    s.run("SELECT serialno.define('s'); SELECT next_sequence('s')");
    for step in [0, -1] {
        s.run(&format!("UPDATE serialno.sequence SET step = {step}"));
        s.refused("SELECT next_sequence('s')", "22023", "\"s\"");
    }
}
