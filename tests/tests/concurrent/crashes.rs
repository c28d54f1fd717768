//! No number comes twice, whatever happens to PostgreSQL.

use crate::{Mode, Setup, in_both_modes, take};
use serialno_tests::assert_distinct;
use serialno_tests::pg::{Load, Server};

/// A server that acknowledges commits long before it writes them, unless a session insists.
fn careless_server() -> Server {
    Server::start(&["synchronous_commit = off", "wal_writer_delay = 10s"])
}

fn crash(t: &Setup) {
    t.db.server().kill();
    t.flush_redis();
    t.db.server().restart();
}

in_both_modes! {
    fn kill_9_under_load_repeats_nothing(mode: Mode) {
        let t = mode.setup_on(&careless_server(), "");
        t.a.run("CHECKPOINT");
        let mut numbers = Vec::new();
        for _ in 0..3 {
            let load = Load::on(&t.db, "s", &[]);
            crash(&t);
            numbers.extend(load.finish());
        }
        numbers.extend(take(&t.db.connect(), "s", 1000));
        assert!(numbers.is_sorted());
        assert_distinct(numbers);
    }

    fn a_block_outlasts_the_rollback_of_the_caller_that_reserved_it(mode: Mode) {
        let t = mode.setup_on(&careless_server(), "");
        t.a.run("CHECKPOINT");
        assert_eq!(t.a.int("BEGIN; SELECT next_sequence('s'); ROLLBACK"), 1);
        assert_eq!(take(&t.db.connect(), "s", 5), [2, 3, 4, 5, 6]);
        crash(&t);
        let b = t.db.connect();
        assert_eq!(b.peek("s"), Some(t.ceiling("s")));
        assert!(b.next("s") > 6);
    }

    fn a_restart_skips_little_of_a_quiet_counter(mode: Mode) {
        let t = mode.setup_on(&Server::start(&[]), "");
        t.a.next("s");
        t.flush_redis();
        t.db.server().restart();
        let next = t.db.connect().next("s");
        assert!((2..=33).contains(&next), "{next}");
    }

    fn a_busy_counter_reserves_little_of_a_small_range(mode: Mode) {
        let t = mode.setup(", max => 9999");
        take(&t.a, "s", 3000);
        // The block in use, and the one reserved ahead of need.
        let ceiling = t.ceiling("s");
        assert!((3000..=3200).contains(&ceiling), "{ceiling}");
    }

    fn a_pool_as_large_as_the_range_does_not_lead_back_after_a_restart(mode: Mode) {
        let t = mode.setup_on(&Server::start(&[]), ", max => 1000, cycle => true, prefetch => 1000");
        take(&t.a, "s", 500);
        t.db.server().restart();
        let next = t.db.connect().next("s");
        assert!((501..=550).contains(&next), "{next}");
    }

    fn a_crash_just_after_a_wrap_stays_in_the_new_lap(mode: Mode) {
        let t = mode.setup_on(&Server::start(&[]), ", max => 1000, cycle => true");
        assert_eq!(take(&t.a, "s", 1003)[999..], [1000, 1, 2, 3]);
        t.db.server().kill();
        t.db.server().restart();
        let next = t.db.connect().next("s");
        assert!((4..=30).contains(&next), "{next}");
    }

    fn a_terminated_worker_fails_no_call_and_repeats_nothing(mode: Mode) {
        let t = mode.setup_on(&Server::start(&[]), ", max => 2000000");
        let load = Load::on(&t.db, "s", &[]);
        let mut numbers = Vec::new();
        for _ in 0..10 {
            // A batch this large needs the worker, which is then ended the moment it has delivered.
            let first = t.a.int(&format!(
                "WITH batch AS MATERIALIZED (SELECT min(n) FROM next_sequences('s', 30000) n)
                 SELECT min FROM batch WHERE (SELECT count(pg_terminate_backend(pid)) + min {}) > 0",
                t.worker()
            ));
            numbers.extend(first..first + 30_000);
            load.goes_on();
        }
        numbers.extend(load.finish());
        assert!(assert_distinct(numbers).last() <= Some(&t.ceiling("s")));
    }

    fn terminated_callers_leave_the_counter_usable(mode: Mode) {
        let t = mode.setup("");
        let mut numbers = Vec::new();
        for _ in 0..5 {
            let load = Load::on(&t.db, "s", &["57P01"]);
            t.a.run(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                 WHERE datname = current_database() AND pid <> pg_backend_pid()",
            );
            numbers.extend(load.finish());
            numbers.push(t.a.next("s"));
        }
        assert_distinct(numbers);
    }

    fn a_block_that_the_synchronous_standby_lacks_is_not_used(mode: Mode) {
        let t = mode.setup_on(&Server::start(&["synchronous_commit = local"]), "");
        let standby = t.db.server().standby(&[]);
        t.a.run("ALTER SYSTEM SET synchronous_standby_names = 'standby'");
        t.a.run("SELECT pg_reload_conf()");
        t.a.wait_until("SELECT sync_state = 'sync' FROM pg_stat_replication");
        // Commits wait for a standby only once the checkpointer has read the setting.
        t.a.run("CHECKPOINT");
        let mut numbers = take(&t.a, "s", 5);
        standby.stop();

        let b = t.db.connect();
        let call = b.start("SELECT next_sequences('s', 1000)");
        let stuck = format!("{} AND wait_event = 'SyncRep'", t.worker());
        t.a.wait_until(&format!("SELECT count(*) = 1 {stuck}"));
        // PostgreSQL now ends the commit as if it had succeeded.
        t.a.run(&format!("SELECT pg_terminate_backend(pid) {stuck}"));
        call.finish().refused("58000", "\"s\"");
        numbers.extend(b.ask("SET statement_timeout = 300; SELECT next_sequences('s', 500)").result
            .iter().flatten().map(|row| row[0].parse::<i64>().unwrap()));

        t.db.server().kill();
        t.flush_redis();
        standby.restart();
        standby.promote();
        numbers.extend(take(&t.db.on(&standby).connect(), "s", 1000));
        assert_distinct(numbers);
    }

    fn a_dump_taken_in_use_restores_above_every_number(mode: Mode) {
        let t = mode.setup(", max => 1000, cycle => true");
        assert_eq!(take(&t.a, "s", 1100).last(), Some(&100));
        let restored = t.db.server().empty_database("");
        restored.psql("postgres", &t.db.dump("postgres", &[]));
        let b = restored.connect();
        t.use_redis(&b);
        let next = b.next("s");
        assert!((101..=130).contains(&next), "{next}");
    }
}
