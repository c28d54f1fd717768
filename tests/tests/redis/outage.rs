//! Redis is down, frozen or slow.

use crate::{KEY, NEXT, OUTAGE, database_on, start};
use serialno_tests::pg::{Load, Pending, Session};
use serialno_tests::redis::{Redis, use_redis};
use serialno_tests::{assert_distinct, wait_for, wait_until};

const FALLBACK: &str = ", prefix => 'app:', fallback => true";

/// Starts a call whose request Redis holds until `CLIENT UNPAUSE`. None if the machine was so slow
/// that the call gave up before it was seen waiting.
fn held_call(redis: &Redis, session: &Session) -> Option<Pending> {
    let blocked = || redis.info("blocked_clients").unwrap() != "0";
    redis.run("CLIENT UNPAUSE");
    redis.run("CLIENT PAUSE 600000 WRITE");
    let call = session.start(NEXT);
    wait_until("the request", || blocked() || call.is_finished());
    (!call.is_finished()).then_some(call)
}

#[test]
fn a_call_fails_while_redis_is_down_and_the_next_succeeds_once_it_is_back() {
    let (redis, db, a) = start();
    a.run("SELECT serialno.define('local', mode => 'concurrent')");
    let idle = db.connect();
    assert_eq!([a.next("s"), idle.next("s")], [1, 2]);

    redis.kill();
    let error = a.refused(NEXT, "58000", "\"s\"");
    assert!(error.message().contains(&redis.address()), "{error}");
    assert_eq!([a.next("local"), a.next("plain")], [1, 1]);

    redis.restart();
    assert_eq!([idle.next("s"), a.next("s")], [3, 4]);
}

#[test]
fn every_caller_of_a_frozen_redis_fails_and_other_series_go_on() {
    let (redis, db, a) = start();
    a.run("SELECT serialno.define('local', mode => 'concurrent'), next_sequence('s')");
    let callers: Vec<Session> = (0..16).map(|_| db.connect()).collect();
    redis.process().freeze();
    let calls: Vec<Pending> = callers.iter().map(|caller| caller.start(NEXT)).collect();
    assert_eq!([a.next("local"), a.next("plain")], [1, 1]);
    for call in calls {
        call.finish().refused("58000", "\"s\"");
    }
    redis.process().thaw();
    let numbers = assert_distinct(callers.iter().map(|caller| caller.next("s")));
    assert!(numbers[0] > 1);
}

#[test]
fn a_call_to_a_frozen_redis_can_be_timed_out_cancelled_or_terminated() {
    let (redis, db, a) = start();
    a.next("s");
    redis.process().freeze();
    a.fails(
        &format!("SET LOCAL statement_timeout = 50; {NEXT}"),
        "57014",
    );
    redis.process().thaw();

    let signalled = |function: &str| {
        wait_for("a signal to arrive in time", || {
            let b = db.connect();
            let call = held_call(&redis, &b)?;
            a.run(&format!("SELECT {function}({})", b.pid()));
            Some(call.finish()).filter(|answer| answer.sqlstate() != Some("58000"))
        })
    };
    signalled("pg_cancel_backend").fails("57014");
    assert!(signalled("pg_terminate_backend").result.is_err());
    redis.run("CLIENT UNPAUSE");
    assert!(a.next("s") > 1);
}

#[test]
fn harmless_signals_neither_end_a_request_nor_send_it_again() {
    let (redis, db, a) = start();
    let b = db.connect();
    let (before, number) = wait_for("a request to be answered in time", || {
        redis.run("CLIENT UNPAUSE");
        let before = b.next("s");
        let call = held_call(&redis, &b)?;
        a.run(&format!(
            "SELECT pg_reload_conf(), pg_log_backend_memory_contexts({})",
            b.pid()
        ));
        a.run("SELECT pg_sleep(0.05)");
        redis.run("CLIENT UNPAUSE");
        let answer = call.finish();
        let late = format!("{answer:?}").contains("no answer in");
        (!late).then(|| (before, answer.int()))
    });
    assert_eq!(number, before + 1);
    assert_eq!(redis.get(KEY), Some(number));
}

#[test]
fn a_reply_that_comes_too_late_is_not_taken_for_the_next_one() {
    let (redis, _db, a) = start();
    a.run("SELECT serialno.advance('s:high', 5000), next_sequence('s:high'), next_sequence('s')");
    redis.process().freeze();
    a.refused("SELECT next_sequence('s:high')", "58000", "s:high");
    redis.process().thaw();
    assert_eq!(a.next("s"), 2);
}

#[test]
fn a_connection_that_redis_closed_costs_no_call_and_no_number() {
    let (redis, _db, a) = start();
    for expected in 1..=3 {
        assert_eq!(a.next("s"), expected);
        assert!(redis.query::<i64>("CLIENT KILL TYPE normal") >= 1);
    }
}

#[test]
fn a_redis_that_refuses_writes_counts_as_down() {
    let (redis, _db, a) = start();
    a.next("s");
    for (setting, cause) in [
        ("maxmemory", "OOM"),
        ("min-replicas-to-write", "NOREPLICAS"),
    ] {
        redis.run(&format!("CONFIG SET {setting} 1"));
        a.refused(NEXT, "58000", cause);
        redis.run(&format!("CONFIG SET {setting} 0"));
    }
    assert_eq!(a.next("s"), 2);
}

#[test]
fn a_pool_is_served_while_redis_is_down() {
    let (redis, _db, a) = start();
    a.run("SELECT serialno.define('s', prefetch => 3)");
    a.run("SELECT serialno.warm('s')");
    redis.kill();
    assert_eq!([a.next("s"), a.next("s"), a.next("s")], [1, 2, 3]);
    a.refused(NEXT, "58000", "\"s\"");
}

#[test]
fn with_fallback_no_call_fails_and_redis_catches_up_afterwards() {
    let (redis, db, a) = start();
    a.run(&use_redis(redis.url(), FALLBACK));
    let load = Load::on(&db, "s", &[]);
    redis.run("SAVE");
    redis.kill();
    load.goes_on();
    assert_eq!(a.next("s:new"), 1);
    redis.restart();
    load.goes_on();
    redis.process().freeze();
    load.goes_on();
    redis.process().thaw();
    load.goes_on();

    let mut numbers = load.finish();
    wait_until("Redis to count again", || {
        numbers.push(a.next("s"));
        redis.get(KEY).as_ref() == numbers.last()
    });
    assert_distinct(numbers);
}

#[test]
fn fallback_can_be_turned_on_during_an_outage() {
    let redis = Redis::start();
    let (db, a) = database_on(redis.url());
    let load = Load::on(&db, "s", OUTAGE);
    redis.kill();
    a.run(&use_redis(redis.url(), FALLBACK));
    load.goes_on();
    load.finish();
}
