//! Concurrent mode: numbers in lanes, below a ceiling.

use crate::{CONCURRENT, fill_lanes, site};
use serialno_tests::pg::{Load, Server};
use serialno_tests::site::{Edition, Site};
use serialno_tests::{assert_distinct, assert_one_to, at_once};

fn busy() -> Site {
    let site = site();
    site.apply(CONCURRENT);
    fill_lanes(&site);
    site
}

#[test]
fn a_quiet_counter_counts_one_two_three_across_connections() {
    let site = site();
    site.apply(CONCURRENT);
    let sessions = [site.connect(), site.connect(), site.connect()];
    let numbers: Vec<i64> = (0..30).map(|turn| sessions[turn % 3].next("c")).collect();
    assert_eq!(numbers, Vec::from_iter(1..=30));
    assert_eq!(site.peek("c"), Some(30));
}

#[test]
fn callers_of_a_busy_counter_wait_for_nobody_and_stay_below_its_ceiling() {
    let site = busy();
    let sessions = [site.connect(), site.connect(), site.connect()];
    let numbers = sessions
        .each_ref()
        .map(|it| it.int("BEGIN; SELECT next_sequence('c')"));
    assert_eq!((numbers, site.peek("c")), ([202, 252, 302], Some(401)));
    sessions[0].run("ROLLBACK");
    sessions[1].run("COMMIT");
    let calls = "SELECT serialno.preview('c'), next_number('c'), serialno.preview('c'), next_sequences('c', 2)";
    assert_eq!(site.ints(calls)[..4], [202, 202, 203, 203]);
}

#[test]
fn a_busy_counter_skips_no_more_than_it_issues() {
    let site = site();
    site.apply(CONCURRENT);
    let mut issued = Vec::new();
    for (clients, calls) in [(2, 3), (16, 40), (3, 2), (32, 10)] {
        let numbers = at_once((0..clients).map(|_| site.connect()), |client, session| {
            let n = 1 + client % 2 * 2;
            let take =
                format!("BEGIN; SELECT pg_sleep(0.001); SELECT next_sequences('c', {n}); COMMIT");
            (0..calls)
                .flat_map(|_| session.ints(&take))
                .collect::<Vec<_>>()
        });
        issued.extend(numbers.concat());
        site.run("UPDATE serialno.lane SET filled_at = filled_at - interval '2 s'");
        assert!(site.peek("c").unwrap() <= 2 * issued.len() as i64);
    }
    let highest = assert_distinct(issued).pop().unwrap();
    // What the lanes held has expired, and the counter is quiet again.
    let next = site.next("c");
    assert!(next > highest);
    assert_eq!(
        (site.connect().next("c"), site.peek("c")),
        (next + 1, Some(next + 1))
    );
}

#[test]
fn whatever_moves_a_counter_empties_its_lanes() {
    let run = |sql: &'static str| move |site: &Site| site.run(sql);
    let command = |words: &'static [&str]| move |site: &Site| drop(site.serialno.ok(words));
    type Move<'a> = &'a dyn Fn(&Site);
    let moves: [(Move, i64); 9] = [
        (&run("SELECT serialno.advance('c', 300)"), 402),
        (&run("SELECT serialno.advance('c', 500)"), 501),
        (&run("UPDATE serialno.sequence SET current_no = 900"), 901),
        (&run("DELETE FROM serialno.sequence"), 1),
        (&run("TRUNCATE serialno.sequence"), 1),
        (&run("SELECT serialno.forget_series('c')"), 1),
        (&command(&["advance", "c", "300"]), 402),
        (&command(&["skip", "10"]), 412),
        (
            &|site| drop(site.apply(&format!("{CONCURRENT}step = 2"))),
            403,
        ),
    ];
    let site = site();
    site.apply(CONCURRENT);
    for (index, (change, next)) in moves.into_iter().enumerate() {
        site.run("DELETE FROM serialno.sequence");
        fill_lanes(&site);
        assert_eq!(site.next("c"), 202);
        change(&site);
        assert_eq!(site.next("c"), next, "move {index}");
    }
}

#[test]
fn advance_waits_for_no_holder_of_a_lane_and_no_snapshot_goes_on_in_one() {
    let site = busy();
    let (holder, old) = (site.connect(), site.connect());
    holder.run("BEGIN; SELECT next_sequence('c')");
    old.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT next_sequence('c')");
    site.run("SELECT serialno.advance('c', 1000)");
    old.fails("SELECT next_sequence('c')", "40001");
    assert_eq!(holder.next("c"), 1001);
}

#[test]
fn a_wrap_leaves_no_number_of_the_old_lap_in_a_lane() {
    let site = site();
    site.apply(&format!("{CONCURRENT}max = 5000\ncycle = true"));
    fill_lanes(&site);
    let last = site.ints("SELECT next_sequences('c', 4800)").pop();
    assert_eq!((last, site.next("c")), (Some(201), 202));
    assert_eq!(site.peek("c"), Some(202));
}

#[test]
fn callers_use_up_a_small_range_without_losing_a_number() {
    let site = site();
    site.apply(&format!("{CONCURRENT}max = 40"));
    site.run("SELECT next_sequences('c', 24)");
    let numbers = at_once((0..16).map(|_| site.connect()), |_, it| it.next("c") - 24);
    assert_one_to(16, numbers);
    site.fails("SELECT next_sequence('c')", "2200H");
}

#[test]
fn changing_the_mode_under_traffic_repeats_nothing() {
    let site = site();
    site.apply(CONCURRENT);
    let load = Load::of(site.postgres_database().0, TRAFFIC, &[]);
    for mode in ["gapless", "concurrent"].repeat(3) {
        site.apply(&format!("[series.c]\nmode = '{mode}'"));
        load.goes_on();
    }
    load.finish();
}

const TRAFFIC: [&str; 4] = [
    "SELECT next_sequence('c') FROM pg_sleep(0.001)",
    "BEGIN; SELECT next_sequence('c'), pg_sleep(0.002); SELECT next_sequence('c'); COMMIT",
    "SELECT next_sequences('c', 3)",
    "BEGIN; SELECT next_sequence('c'), pg_sleep(0.001); ROLLBACK; SELECT next_sequence('c')",
];

#[test]
fn a_killed_server_repeats_nothing() {
    let server = Server::start_hosted(&["wal_writer_delay = 10s"]);
    let site = Site::on_postgres(Edition::Hosted, &server);
    site.serialno.ok(&["migrate"]);
    site.apply(CONCURRENT);
    let (db, mut numbers) = (site.postgres_database().0, Vec::new());
    for _ in 0..2 {
        let load = Load::of(db, TRAFFIC, &["57P01", "57P02"]);
        db.connect()
            .wait_until("SELECT sum(remaining) > 20 FROM serialno.lane");
        load.goes_on();
        server.kill();
        numbers.extend(load.finish());
        server.restart();
    }
    assert!(db.connect().next("c") > assert_distinct(numbers).pop().unwrap());
}

#[test]
fn lanes_are_durable_though_the_caller_that_filled_them_does_not_wait_for_the_disk() {
    let server = Server::start_hosted(&["wal_writer_delay = 10s"]);
    let site = Site::on_postgres(Edition::Hosted, &server);
    site.serialno.ok(&["migrate"]);
    site.apply(CONCURRENT);
    site.run("BEGIN; SELECT next_sequence('c')");
    let hasty = "SET synchronous_commit = off; SELECT next_sequences('c', 100)";
    let waiter = site.connect().start_blocked(hasty);
    site.run("COMMIT");
    waiter.finish().rows();
    let from_lane = site.next("c");
    server.kill();
    server.restart();
    assert!(site.connect().next("c") > from_lane);
}
