//! Who waits for whom, and what a caller sees once it has waited.

use crate::site;
use serialno_tests::session::Load;
use serialno_tests::{assert_distinct, wait_until};
use std::thread;

#[test]
fn a_transaction_holds_up_only_its_own_counters_and_series() {
    let site = site();
    let holder = site.connect();
    holder.run("BEGIN; SELECT next_sequence('a:1')");
    assert_eq!((site.next("a:2"), site.next("b")), (1, 1));
    site.apply("[series.b]\nstep = 5\n[series.d]");
    assert_eq!((site.next("b"), site.peek("a:1")), (6, None));

    let refusal = site
        .serialno
        .apply_with("[series.a]", &["--lock-timeout", "0"]);
    refusal.refused("--lock-timeout");
    let waiter = site.start_blocked("SELECT next_sequence('a:1')");
    holder.run("COMMIT");
    assert_eq!(waiter.finish().int(), 2);
}

#[test]
fn many_keys_and_series_in_one_transaction_take_few_locks() {
    let site = site();
    site.run(
        "BEGIN; SELECT count(next_sequence('k' || i % 2000) + next_serial(i % 2000, 202701)) FROM generate_series(1, 4000) i",
    );
    let locks =
        "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'";
    assert!(site.int(locks) <= 65);
    site.run("COMMIT");
    assert_eq!(
        site.ints("SELECT DISTINCT current_no FROM serialno.sequence"),
        [2]
    );
}

#[test]
fn a_savepoint_gives_back_the_number_and_the_place_in_the_queue() {
    let site = site();
    site.run(
        "SELECT next_sequence('k'); COMMIT; BEGIN; SAVEPOINT s; SELECT next_sequences('k', 3)",
    );
    let waiter = site.connect().start_blocked("SELECT next_sequence('k')");
    site.run("ROLLBACK TO s");
    assert_eq!((waiter.finish().int(), site.next("k")), (2, 3));
}

#[test]
fn forged_settings_repeat_no_number() {
    let site = site();
    site.run("SELECT next_sequence('a'), next_sequence('b')");
    let (holder, forger) = (site.connect(), site.connect());
    for (round, key) in ["a", "b"].into_iter().enumerate() {
        forger.run(&format!(
            "SELECT set_config('serialno.row_' || i, (SELECT ctid::text FROM serialno.sequence WHERE key = '{key}'), false)
             FROM generate_series(0, 31) i"
        ));
        let first = holder.int("BEGIN; SELECT next_sequence('a')");
        let waiter = forger.start_blocked("SELECT next_sequence('a')");
        holder.run("COMMIT");
        let expected = 2 + 2 * round as i64;
        assert_eq!([first, waiter.finish().int()], [expected, expected + 1]);
    }
    assert_eq!(site.peek("b"), Some(1));
}

#[test]
fn plain_sql_and_then_a_call_do_not_deadlock_with_a_caller_in_the_queue() {
    let site = site();
    site.next("k");
    site.run("BEGIN; UPDATE serialno.sequence SET current_no = 100");
    let waiter = site.connect().start_blocked("SELECT next_sequence('k')");
    assert_eq!(site.next("k"), 101);
    site.run("COMMIT");
    assert_eq!(waiter.finish().int(), 102);
}

#[test]
fn an_open_transaction_follows_a_new_definition() {
    let site = site();
    let file = |format| format!("[series.a]\nformat = '{format}'\n[series.b]");
    site.apply(&file("A{n}"));
    assert_eq!(site.text("SELECT next_number('a')"), "A1");
    site.run("BEGIN; SELECT next_number('b')");
    site.apply(&file("B{n}"));
    assert_eq!(
        site.texts("SELECT serialno.preview('a'), next_number('a')"),
        ["B2", "B2"]
    );
}

#[test]
fn an_old_snapshot_never_counts_by_an_old_definition() {
    let site = site();
    site.apply("[series.a]\nmax = 2\ncycle = true");
    site.run("SELECT next_sequences('a', 2), serialno.advance('b', 999998), next_sequence('b')");
    let calls = [
        "next_sequence('a')",
        "next_number('a')",
        "serialno.preview('a')",
        "next_sequence('b')",
        "next_sequence('c')",
    ];
    let sessions = calls.map(|_| site.connect());
    for session in &sessions {
        session.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    }
    site.apply("[series.a]\nmax = 9\ncycle = false\n[series.b]\n[series.c]\nstart = 50");
    for (session, call) in sessions.iter().zip(calls) {
        session.fails(&format!("SELECT {call}"), "40001");
    }
    let again = "BEGIN ISOLATION LEVEL SERIALIZABLE;
        SELECT next_sequence('a'), next_sequence('b'), next_sequence('c'), next_sequence('d')";
    assert_eq!(site.ints(again), [3, 1_000_000, 50, 1]);
}

#[test]
fn callers_of_two_series_wait_for_an_apply_that_changes_both() {
    let site = site();
    let file = |max| format!("[series.a]\nmax = {max}\n[series.b]\nmax = {max}");
    site.apply(&file(1_000_000));
    let calls = |first, second| {
        format!(
            "SELECT next_sequence('{first}:' || pg_backend_pid()), pg_sleep(0.002); SELECT next_sequence('{second}:{first}')"
        )
    };
    let loads = [calls("a", "b"), calls("b", "a")]
        .map(|sql| Load::start((0..3).map(|_| site.connect()), &sql));
    for max in 2_000_000..2_000_003 {
        site.apply(&file(max));
    }
    for load in loads {
        assert_distinct(load.finish());
    }
}

#[test]
fn a_caller_that_waited_for_apply_counts_by_the_new_definition() {
    let site = site();
    site.apply("[series.a]\nformat = 'A{n}'");
    let (holder, caller) = (site.connect(), site.connect());
    assert_eq!(caller.text("SELECT next_number('a')"), "A1");
    // With the series locked, apply stops where it writes the definition.
    holder.run(
        "CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS
             'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
         CREATE TRIGGER pause BEFORE INSERT OR UPDATE ON serialno.series FOR EACH ROW EXECUTE FUNCTION pause()",
    );
    holder.run("BEGIN; SELECT pg_advisory_xact_lock(1)");
    let serialno = &site.serialno;
    thread::scope(|scope| {
        scope.spawn(|| serialno.apply("[series.a]\nformat = 'B{n}'\nstep = 10"));
        wait_until("apply to wait", || site.someone_waits());
        let call = caller.start_blocked("SELECT next_number('a')");
        holder.run("COMMIT");
        assert_eq!(call.finish().text(), "B11");
    });
}
