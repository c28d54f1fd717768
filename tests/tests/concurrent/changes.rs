//! What memory holds never outlives a change to the row or the definition.

use crate::{Mode, in_both_modes, take};
use serialno_tests::pg::{Load, Server};
use serialno_tests::{assert_distinct, assert_one_to};

const ONE: &str = "SELECT next_sequence('s')";
const BATCH: &str = "SELECT next_sequences('s', 3)";

/// For loads that may meet gapless mode, where a rollback rightly gives its number back.
const COMMITTED: [&str; 4] = [
    ONE,
    ONE,
    BATCH,
    "BEGIN; SELECT next_sequence('s'); SELECT next_sequence('s'); COMMIT",
];

#[test]
fn no_change_of_mode_under_load_repeats_a_number_or_fails_a_call() {
    let t = Mode("redis").setup(", prefetch => 20");
    let load = Load::of(&t.db, COMMITTED, &[]);
    // Each mode follows each of the others.
    let tour = [
        "concurrent",
        "gapless",
        "redis",
        "gapless",
        "concurrent",
        "redis",
    ];
    let mut own = Vec::new();
    for mode in tour.repeat(4) {
        t.a.run(&Mode(mode).define("s", ""));
        own.push(t.a.next("s"));
        load.goes_on();
        own.push(t.a.next("s"));
    }
    assert!(own.is_sorted(), "{own:?}");
    assert_distinct([own, load.finish()].concat());
}

#[test]
fn a_change_of_mode_waits_for_gapless_numbers_that_are_not_committed() {
    let t = Mode("gapless").setup("");
    let (b, c) = (t.db.connect(), t.db.connect());
    assert_eq!(t.a.next("s"), 1);
    assert_eq!(t.a.int("BEGIN; SELECT next_sequence('s')"), 2);
    let change = b.start(&Mode("concurrent").define("s", ""));
    let call = c.start(ONE);
    assert_eq!(t.a.int("SELECT next_sequence('s'); COMMIT"), 3);
    change.finish().rows();
    assert_eq!(call.finish().int(), 4);
}

#[test]
fn counters_that_were_evicted_from_memory_repeat_nothing() {
    let t = Mode("concurrent").setup_on(&Server::start(&["fsync = off"]), "");
    let visit = |keys: i64| {
        let numbers = t.db.clients(4, |client, session| {
            session.ints(&format!(
                "SELECT next_sequence('s:{client}:' || k) FROM generate_series(1, {keys}) k"
            ))
        });
        numbers.concat()
    };
    let load = Load::on(&t.db, "s", &[]);
    assert!(visit(10_000).iter().all(|&number| number == 1));
    let again = visit(500);
    assert!(again.iter().all(|&number| number > 1));
    assert!(again.iter().any(|&number| number > 2), "none was evicted");
    let busy = load.finish();
    assert_one_to(busy.len() as i64, busy);
}

in_both_modes! {
    fn an_update_of_the_row_applies_to_the_next_call(mode: Mode) {
        let t = mode.setup(", prefetch => 10");
        let b = t.db.connect();
        assert_eq!(b.next("s"), 1);
        t.a.run("UPDATE serialno.sequence SET current_no = 5000");
        assert_eq!(b.next("s"), 5001);
        t.a.run("UPDATE serialno.sequence SET step = 10");
        let ceiling = t.ceiling("s");
        let numbers = take(&b, "s", 2);
        assert!((5002..=ceiling + 10).contains(&numbers[0]), "{numbers:?}");
        assert_eq!(numbers[1], numbers[0] + 10);
    }

    fn an_update_applies_where_triggers_are_off_for_replication(mode: Mode) {
        let t = mode.setup(", prefetch => 10");
        t.a.next("s");
        t.a.run("SET LOCAL session_replication_role = replica; UPDATE serialno.sequence SET current_no = 5000");
        assert_eq!(t.a.next("s"), 5001);
    }

    fn a_change_that_is_rolled_back_repeats_nothing(mode: Mode) {
        let t = mode.setup(", prefetch => 10");
        let mut numbers = take(&t.a, "s", 3);
        for change in [
            "UPDATE serialno.sequence SET current_no = 0",
            "DELETE FROM serialno.sequence",
            "TRUNCATE serialno.sequence",
            "SELECT serialno.restart('s')",
            "SELECT serialno.forget('s')",
            "SELECT serialno.define('s', mode => 'gapless')",
            "SELECT serialno.drop_series('s', true)",
        ] {
            t.a.run(&format!("BEGIN; {change}; {ONE}; ROLLBACK"));
            numbers.extend(take(&t.a, "s", 3));
            t.a.run(&format!("BEGIN; SAVEPOINT p; {change}; ROLLBACK TO p"));
            numbers.push(t.a.int(&format!("{ONE}; COMMIT")));
            assert!(numbers.is_sorted_by(|a, b| a < b), "{change}: {numbers:?}");
        }
    }

    fn a_change_applies_through_commit_prepared(mode: Mode) {
        let t = mode.setup(", prefetch => 10");
        let (b, name) = (t.db.connect(), t.db.name());
        b.next("s");
        for (change, above) in [
            ("UPDATE serialno.sequence SET current_no = 5000", 5000),
            ("SELECT serialno.advance('s', 9000)", 9000),
        ] {
            t.a.run(&format!("BEGIN; {change}; PREPARE TRANSACTION '{name}'"));
            // It may wait or be served, but must not leave a stale block behind.
            let _ = b.ask(&format!("SET LOCAL statement_timeout = 100; {ONE}"));
            t.db.connect().run(&format!("COMMIT PREPARED '{name}'"));
            assert_eq!(b.next("s"), above + 1, "{change}");
        }
    }

    fn advance_under_load_holds_from_its_commit_on(mode: Mode) {
        let t = mode.setup(", prefetch => 20");
        let load = Load::on(&t.db, "s", &[]);
        let b = t.db.connect();
        let mut numbers = Vec::new();
        for last in (1..=30).map(|n| n * 1_000_000) {
            t.a.run(&format!("SELECT serialno.advance('s', {last})"));
            numbers.push(b.next("s"));
            assert!(numbers.last() > Some(&last));
        }
        numbers.extend(load.finish());
        assert_distinct(numbers);
    }

    fn advance_and_skip_move_past_numbers_that_are_in_memory(mode: Mode) {
        let t = mode.setup(", prefetch => 20");
        t.a.next("s");
        t.a.run("SELECT serialno.advance('s', 10)");
        let advanced = t.a.next("s");
        assert!(advanced > 10, "{advanced}");
        t.a.run("SELECT serialno.skip(1000)");
        assert!(t.a.next("s") > advanced + 1000);
    }

    fn writes_and_redefinitions_under_load_repeat_nothing(mode: Mode) {
        let t = mode.setup(", prefetch => 20");
        let load = Load::on(&t.db, "s", &[]);
        for change in [
            "UPDATE serialno.sequence SET step = 3",
            "SELECT serialno.define('s', step => 1)",
            "UPDATE serialno.sequence SET current_no = current_no + 1",
            "SELECT serialno.define('s', max => 1000000000, prefetch => 1)",
            "SELECT serialno.skip(5)",
            "VACUUM FULL serialno.sequence",
            "SELECT serialno.define('s', prefetch => 50)",
        ].repeat(3) {
            t.a.run(change);
            load.goes_on();
        }
        load.finish();
    }

    fn a_lower_maximum_stops_a_counter_that_is_in_use(mode: Mode) {
        let t = mode.setup(", prefetch => 20");
        t.a.next("s");
        t.a.run("SELECT serialno.define('s', max => 300)");
        let issued = |_| t.a.ask(ONE).result.ok().map(|rows| rows[0][0].parse().unwrap());
        let numbers = assert_distinct((0..400).filter_map(issued));
        assert!(numbers[0] > 1 && numbers.last() == Some(&300), "{numbers:?}");
    }

    fn restart_and_forget_lead_back_to_the_start(mode: Mode) {
        let t = mode.setup(", start => 7, prefetch => 10");
        let b = t.db.connect();
        assert_eq!(take(&b, "s", 3), [7, 8, 9]);
        for back in ["restart", "forget", "restart", "forget_series"] {
            t.a.run(&format!("SELECT serialno.{back}('s')"));
            t.a.run(&mode.define("s", ", start => 7, prefetch => 10"));
            assert_eq!(take(&b, "s", 3), [7, 8, 9], "{back}");
        }
    }

    fn a_counter_whose_row_is_gone_starts_afresh(mode: Mode) {
        let t = mode.setup(", prefetch => 10");
        let b = t.db.connect();
        take(&b, "s", 3);
        for removal in [
            "DELETE FROM serialno.sequence",
            "TRUNCATE serialno.sequence",
            "DROP EXTENSION serialno; CREATE EXTENSION serialno",
        ] {
            t.a.run(removal);
            t.use_redis(&t.a);
            t.a.run(&t.mode.define("s", ", prefetch => 10"));
            t.flush_redis();
            assert_eq!(take(&b, "s", 3), [1, 2, 3], "{removal}");
            assert!(t.ceiling("s") >= 3);
        }
    }
}
