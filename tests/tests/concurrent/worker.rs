//! The worker comes and goes unnoticed, and callers do not depend on it.

use crate::{Mode, in_both_modes, take};
use serialno_tests::pg::Server;
use serialno_tests::{assert_distinct, assert_one_to, wait_until};

in_both_modes! {
    fn a_database_has_one_worker_at_most_and_none_when_idle(mode: Mode) {
        let t = mode.setup("");
        let count = format!("SELECT count(*) {}", t.worker());
        assert_eq!(t.a.int(&count), 0);
        let seen = t.db.clients(16, |client, session| {
            session.next(&format!("s:{client}"));
            session.int(&count)
        });
        assert_eq!(seen.iter().max(), Some(&1));
        wait_until("the worker to leave", || t.a.int(&count) == 0);
        assert_eq!(t.a.next("s"), 1);
    }

    fn a_database_can_be_dropped_straight_after_use_and_its_successor_starts_afresh(mode: Mode) {
        let server = Server::start(&["fsync = off"]);
        let t = mode.setup_on(&server, "");
        let (db, name) = (server.empty_database(""), "CREATE EXTENSION serialno");
        for _ in 0..2 {
            let b = db.connect();
            b.run(name);
            t.use_redis(&b);
            b.run(&mode.define("s", ""));
            assert_one_to(100, take(&b, "s", 100));
            drop(b);
            t.a.run(&format!("DROP DATABASE {}", db.name()));
            t.a.run(&format!("CREATE DATABASE {}", db.name()));
            t.flush_redis();
        }
    }

    fn calls_succeed_with_no_free_worker_slot(mode: Mode) {
        let t = mode.setup_on(&Server::start(&["max_worker_processes = 0", "fsync = off"]), "");
        let numbers = t.db.clients(8, |_, session| {
            (0..50).map(|_| session.next("s")).collect::<Vec<_>>()
        });
        assert_one_to(400, numbers.concat());
    }

    fn nothing_repeats_while_databases_compete_for_one_worker_slot(mode: Mode) {
        let server = Server::start(&[
            "max_worker_processes = 1",
            "max_logical_replication_workers = 0",
            "fsync = off",
        ]);
        let (t, rival) = (mode.setup_on(&server, ""), mode.setup_on(&server, ""));
        let mut numbers = Vec::new();
        for (round, (winner, loser)) in [(&t, &rival), (&rival, &t), (&t, &rival)].iter().enumerate() {
            t.a.run(&format!("SELECT pg_terminate_backend(pid) {}", loser.worker()));
            wait_until("the slot to change hands", || {
                winner.a.next(&format!("s:{}", fastrand::u64(..)));
                t.a.bool(&format!("SELECT count(*) = 1 {}", winner.worker()))
            });
            let reserved = if round == 0 { 0 } else { t.ceiling("s") - t.a.peek("s").unwrap() };
            numbers.extend(t.a.ints(&format!("SELECT next_sequences('s', {})", reserved + 1)));
            numbers.extend(t.db.clients(4, |_, session| take(&session, "s", 100)).concat());
        }
        assert_distinct(numbers);
    }

    fn a_locked_row_stalls_only_its_own_counter(mode: Mode) {
        let t = mode.setup("");
        t.a.next("s:stuck");
        let (holder, waiter) = (t.db.connect(), t.db.connect());
        holder.run("BEGIN; SELECT FROM serialno.sequence FOR UPDATE");
        let call = waiter.start("SELECT count(*) FROM next_sequences('s:stuck', 1000)");
        assert_one_to(5000, take(&t.a, "s:free", 5000));
        call.finish().refused("58000", "s:stuck");

        holder.run("COMMIT");
        assert_eq!(waiter.next("s:stuck"), 2);
    }

    fn an_uncommitted_insert_stalls_only_its_own_counter(mode: Mode) {
        let t = mode.setup("");
        let holder = t.db.connect();
        holder.run("BEGIN; INSERT INTO serialno.sequence VALUES ('s:stuck', 500, 1)");
        let call = t.db.connect().start("SELECT next_sequence('s:stuck')");
        let workers = format!("SELECT pid {}", t.worker());
        let (mut seen, mut key) = (std::collections::BTreeSet::new(), 0);
        while !call.is_finished() {
            key += 1;
            assert_eq!(t.a.next(&format!("s:{key}")), 1);
            seen.extend(t.a.ints(&format!("{workers} AND wait_event_type = 'Lock'")));
            t.a.run("SELECT pg_sleep(0.02)");
        }
        assert!(seen.is_empty(), "the worker waited for a lock");
        call.finish().refused("58000", "s:stuck");
        holder.run("COMMIT");
        assert_eq!(t.a.next("s:stuck"), 501);
    }

    fn a_key_reaches_the_worker_intact_in_any_encoding(mode: Mode) {
        let t = mode.setup("");
        let db = t.db.server().empty_database("TEMPLATE template0 ENCODING LATIN1");
        let b = db.connect();
        b.run("CREATE EXTENSION serialno");
        t.use_redis(&b);
        b.run(&mode.define("é", ""));
        assert_eq!([b.next("é:ü"), b.next("é:ö"), b.next("é:ü")], [1, 1, 2]);
        assert_eq!(b.texts("SELECT key FROM serialno.sequence ORDER BY key"), ["é:ö", "é:ü"]);
    }

    fn a_caller_that_waits_for_the_worker_obeys_its_timeouts(mode: Mode) {
        let t = mode.setup("");
        t.a.next("s");
        let b = t.db.connect();
        t.a.run("BEGIN; SELECT FROM serialno.sequence FOR UPDATE");
        b.fails("SET LOCAL statement_timeout = 50; SELECT next_sequences('s', 1000)", "57014");
        let call = b.start("SELECT next_sequences('s', 1000)");
        wait_until("the call to end", || {
            call.cancel();
            call.is_finished()
        });
        call.finish().fails("57014");
        t.a.run("COMMIT");
        assert_eq!(t.a.next("s"), 2);
    }

    fn a_deadlock_through_the_worker_ends(mode: Mode) {
        let t = mode.setup("");
        t.a.run("SELECT next_sequence('s'); CREATE TABLE orders ()");
        let b = t.db.connect();
        t.a.run("BEGIN; LOCK orders");
        b.run("BEGIN; SELECT FROM serialno.sequence FOR UPDATE");
        let blocked = b.start_blocked("LOCK orders");
        let answer = t.a.ask("SELECT next_sequences('s', 1000)");
        assert!(matches!(answer.sqlstate(), Some("58000" | "40P01")), "{answer:?}");
        blocked.finish().rows();
    }
}
