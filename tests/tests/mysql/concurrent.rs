//! Concurrent mode: lanes, and what empties them.

use crate::{BINARY_LOG, CALLS};
use serialno_tests::mysql::{Database, Load, Session, on_each, on_each_private};
use serialno_tests::{assert_distinct, wait_until};

const SERIES: &str = "[series.k]\nmode = 'concurrent'\nformat = 'K{n}'";
const JOINED: &str = "BEGIN; CALL get_sequence_proc('k'); COMMIT";

/// A connection whose lane holds numbers, and the numbers that it and a rival took to get there.
fn with_lane(db: &Database) -> (Session, Vec<i64>) {
    let (owner, rival) = (db.connect(), db.connect());
    let (mut taken, lane) = (Vec::new(), format!("lane = {} MOD 1024", owner.id()));
    wait_until("a lane with numbers", || {
        taken.push(rival.int("BEGIN; CALL next_sequences('k', 1)"));
        // More than the lane can hold, so that it comes to the counter.
        let left =
            format!("SELECT IFNULL(MAX(end_no - last_no), 0) FROM serialno_lanes WHERE {lane}");
        let calls = vec![JOINED; rival.int(&left) as usize + 1].join(";");
        let waiting = owner.start_blocked(&calls);
        rival.run("DO SLEEP(0.01); COMMIT");
        taken.extend(waiting.finish().ints());
        rival.int(&left) >= 3
    });
    (owner, taken)
}

/// Makes every block as good as new, so that it is not the clock that ends it.
fn keep_fresh(session: &Session) {
    session.run("UPDATE serialno_lanes SET filled_at = UNIX_TIMESTAMP(SYSDATE(6))");
}

fn quiet_counter_counts_in_order(db: &Database) {
    db.serialno().apply(SERIES);
    let sessions = [(); 4].map(|()| db.connect());
    let calls = [CALLS[0], CALLS[1], CALLS[2], JOINED, CALLS[1]];
    for expected in 1..=60 {
        let (session, call) = (&sessions[expected % 4], calls[expected % 5]);
        assert_eq!(session.int(call), expected as i64);
    }
    assert_eq!(sessions[0].int("SELECT COUNT(*) FROM serialno_lanes"), 0);
}

#[test]
fn a_quiet_counter_counts_one_two_three_across_connections() {
    on_each(quiet_counter_counts_in_order);
}

fn lane_passes_an_open_transaction(db: &Database) {
    db.serialno().apply(SERIES);
    let ((owner, mut taken), holder) = (with_lane(db), db.connect());
    keep_fresh(&owner);
    taken.push(holder.int("BEGIN; SELECT next_sequence('k')"));
    let preview = owner.text("SELECT serialno_preview('k', '', CURDATE())");
    let number = owner.int(&format!("BEGIN; {}; ROLLBACK", CALLS[1]));
    assert_eq!(preview, format!("K{number}"));
    taken.extend([CALLS[0], CALLS[1]].map(|call| owner.int(call)));
    let printed = owner.text("CALL serialno_next_number('k', '', CURDATE())");
    assert_eq!(printed, format!("K{}", number + 2));
    assert_distinct(taken);
}

#[test]
fn a_caller_with_a_lane_waits_for_no_open_transaction() {
    on_each(lane_passes_an_open_transaction);
}

#[test]
fn lanes_fill_where_the_binary_log_makes_reads_lock() {
    on_each_private(&BINARY_LOG, |server| {
        server.connect().run("SET GLOBAL binlog_format = MIXED");
        lane_passes_an_open_transaction(&server.database());
    });
}

#[test]
fn a_block_expires_whichever_way_the_clock_has_moved() {
    on_each(|db| {
        db.serialno().apply(SERIES);
        for (seconds, call) in [(-2, CALLS[0]), (-2, CALLS[1]), (3600, CALLS[1])] {
            let (owner, _) = with_lane(db);
            let committed = db.connect().int(CALLS[2]);
            owner.run(&format!(
                "UPDATE serialno_lanes SET filled_at = filled_at + {seconds}, used_at = used_at - 2"
            ));
            assert_eq!(owner.int(call), committed + 1);
            // The counter is quiet again.
            assert_eq!(db.connect().int(call), committed + 2);
        }
    });
}

#[test]
fn a_busy_counter_repeats_nothing_and_skips_no_more_than_it_issues() {
    on_each(|db| {
        db.serialno()
            .apply(&format!("{SERIES}\nstart = 7\nstep = 3"));
        let levels = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
        let kept = db.clients(12, |client, session| {
            let mut rng = fastrand::Rng::with_seed(client as u64);
            let level = levels[client % 3];
            session.run(&format!("SET SESSION TRANSACTION ISOLATION LEVEL {level}"));
            let attempt = |_| {
                let call = CALLS[rng.usize(..2)];
                match rng.u8(..4) {
                    0 => Some(session.int(call)),
                    1 => session
                        .ints(&format!("BEGIN; {call}; ROLLBACK"))
                        .pop()
                        .and(None),
                    _ => Some(session.int(&format!("BEGIN; {call}; DO SLEEP(0.001); COMMIT"))),
                }
            };
            (0..60).filter_map(attempt).collect::<Vec<_>>()
        });
        let kept = assert_distinct(kept.concat());
        assert!(kept.iter().all(|number| number % 3 == 1));
        let reserved = (db.connect().peek("k").unwrap() - 7) / 3 + 1;
        let issued = kept.len() as i64;
        assert!(
            issued < reserved && reserved <= 2 * issued,
            "{issued} of {reserved}"
        );
    });
}

#[test]
fn a_lap_across_the_maximum_has_no_number_twice() {
    on_each(|db| {
        db.serialno()
            .apply(&format!("{SERIES}\nmax = 9999\ncycle = true"));
        db.serialno().ok(&["advance", "k", "9500"]);
        let numbers = db.clients(8, |client, session| {
            session.ints(&[CALLS[client % 2]; 100].join(";"))
        });
        let numbers = assert_distinct(numbers.concat());
        assert_eq!((numbers[0], numbers[numbers.len() - 1]), (1, 9999));
    });
}

#[test]
fn whatever_moves_a_counter_empties_its_lanes() {
    on_each(|db| {
        db.serialno()
            .apply(&format!("{SERIES}\nconfigurable = true"));
        let admin = db.connect();
        let moves: [&dyn Fn(i64); 4] = [
            &|last| drop(db.serialno().ok(&["advance", "k", &last.to_string()])),
            &|_| drop(db.serialno().ok(&["skip", "1"])),
            &|last| admin.run(&format!("BEGIN; CALL serialno_pass('k', {last}); COMMIT")),
            &|last| {
                let next = last + 5;
                admin.run(&format!(
                    "CALL serialno_configure('k', '', NULL, NULL, NULL, {next})"
                ));
            },
        ];
        for to in moves {
            let (owner, _) = with_lane(db);
            let last = admin.peek("k").unwrap();
            to(last);
            keep_fresh(&admin);
            assert!(owner.next("k") > last);
        }
    });
}

#[test]
fn an_own_number_holds_up_no_other_counter_and_deadlocks_with_no_caller() {
    on_each(|db| {
        db.serialno().apply(SERIES);
        let (importer, other) = (db.connect(), db.connect());
        importer.run("BEGIN; CALL serialno_pass('k:b', 50)");
        other.run("SET innodb_lock_wait_timeout = 1");
        for scope in crate::neighbours_of_b(db) {
            assert_eq!(other.next(&format!("k:{scope}")), 1);
        }
        importer.run("COMMIT");

        let loads =
            [CALLS[0], CALLS[1], JOINED].map(|it| Load::start([db.connect(), db.connect()], it));
        for (round, level) in (1..=10).zip(["READ COMMITTED", "REPEATABLE READ"].iter().cycle()) {
            let own = round * 1_000_000;
            importer.run(&format!(
                "SET TRANSACTION ISOLATION LEVEL {level}; BEGIN; CALL serialno_pass('k', {own}); COMMIT"
            ));
            let stale = format!(
                "SELECT COUNT(*) FROM serialno_lanes WHERE last_no < end_no AND last_no < {own}"
            );
            assert_eq!(importer.int(&stale), 0);
            loads[0].goes_on();
        }
        assert_distinct(loads.map(Load::finish).concat());
    });
}

#[test]
fn changing_the_mode_under_traffic_fails_no_call_and_repeats_nothing() {
    on_each(|db| {
        let calls = [CALLS[0], CALLS[1], "CALL next_sequences('k', 3)", JOINED];
        let loads = calls.map(|call| Load::start([db.connect(), db.connect()], call));
        for mode in ["concurrent", "gapless", "concurrent", "gapless"] {
            db.serialno().apply(&format!("[series.k]\nmode = '{mode}'"));
            loads.iter().for_each(Load::goes_on);
        }
        let ceiling = db.connect().peek("k").unwrap();
        let numbers = assert_distinct(loads.map(Load::finish).concat());
        let gapless = numbers.into_iter().filter(|&number| number > ceiling);
        assert!(gapless.eq(ceiling + 1..=db.connect().peek("k").unwrap()));
    });
}

#[test]
fn a_dump_a_copy_and_kill_9_repeat_nothing() {
    on_each_private(&[], |server| {
        let db = server.database();
        db.serialno().apply(SERIES);
        let (owner, mut taken) = with_lane(&db);
        taken.push(owner.call("k"));

        let (restored, copied) = (server.empty_database(), server.database());
        restored.script(&db.dump(&["--routines", "--single-transaction"]));
        db.serialno()
            .ok(&["copy", "--from", &db.url(), "--to", &copied.url()]);
        owner.run("BEGIN; DO next_sequence('k')");
        server.process().kill();
        server.process().start();
        server.wait_ready();

        for db in [db, restored, copied] {
            let session = db.connect();
            // The new connection finds the lane as the old one left it, and still alive.
            session.run("UPDATE serialno_lanes SET lane = CONNECTION_ID() MOD 1024");
            keep_fresh(&session);
            assert_distinct([taken.clone(), session.ints(&[CALLS[1]; 10].join(";"))].concat());
        }
    });
}
