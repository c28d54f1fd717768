//! Redis is not trusted to remember.

use crate::{KEY, OUTAGE, database_on, set_up, start};
use serialno_tests::pg::{Load, Server};
use serialno_tests::redis::Redis;
use serialno_tests::{assert_distinct, assert_one_to, wait_until};

/// Makes Redis lose count several times under load, with and without a pool.
fn survives(tolerated: &'static [&str], lose_count: impl Fn(&Redis, &Load)) -> [Vec<i64>; 2] {
    [1, 25].map(|prefetch| {
        let (redis, db, a) = start();
        a.run(&format!(
            "SELECT serialno.define('s', prefetch => {prefetch})"
        ));
        let load = Load::on(&db, "s", tolerated);
        for _ in 0..4 {
            lose_count(&redis, &load);
            load.goes_on();
        }
        load.finish()
    })
}

#[test]
fn flushall_under_load_repeats_nothing_and_skips_nothing() {
    for numbers in survives(&[], |redis, _| redis.run("FLUSHALL")) {
        assert_one_to(numbers.len() as i64, numbers);
    }
}

#[test]
fn eviction_under_load_repeats_nothing() {
    survives(OUTAGE, |redis, _| {
        redis.run("CONFIG RESETSTAT");
        redis.run("CONFIG SET maxmemory-policy allkeys-random maxmemory 1");
        wait_until("an eviction", || redis.info("evicted_keys").unwrap() != "0");
        redis.run("CONFIG SET maxmemory 0");
    });
}

#[test]
fn a_restart_from_an_old_snapshot_under_load_repeats_nothing() {
    survives(OUTAGE, |redis, load| {
        redis.run("SAVE");
        load.goes_on();
        redis.restart();
    });
}

#[test]
fn a_key_that_is_put_back_to_an_old_value_under_load_repeats_nothing() {
    survives(&[], |redis, load| {
        let old = redis.get(KEY).unwrap();
        load.goes_on();
        redis.run(&format!("SET {KEY} {old}"));
    });
}

#[test]
fn an_old_snapshot_repeats_nothing_when_postgresql_has_crashed_too() {
    let redis = Redis::start();
    let (db, a) = set_up(Server::start(&[]).database(), redis.url());
    assert_eq!(a.next("s"), 1);
    redis.run("SAVE");
    let last = a.int("SELECT max(n) FROM next_sequences('s', 500) n");
    db.server().kill();
    redis.restart();
    db.server().restart();
    assert_eq!(redis.get(KEY), Some(1));
    assert!(db.connect().next("s") > last);
    assert_eq!(redis.calls("incrby"), 1, "Redis is raised in one step");
}

#[test]
fn an_old_value_from_before_a_wrap_or_a_restart_is_not_believed() {
    let (redis, _db, a) = start();
    a.run("SELECT serialno.define('s', max => 10, cycle => true)");
    a.run("SELECT next_sequences('s', 8)");
    let old = format!("SET {KEY} {}", redis.get(KEY).unwrap());
    assert_eq!(a.ints("SELECT next_sequences('s', 4)"), [9, 10, 1, 2]);
    redis.run(&old);
    assert_eq!(a.next("s"), 3);
    a.run("SELECT serialno.restart('s')");
    assert_eq!(a.next("s"), 1);
    redis.run(&old);
    assert_eq!(a.next("s"), 2);
}

#[test]
fn values_that_differ_only_past_2_to_the_53_are_told_apart() {
    for start in [1 << 60, -(1_i64 << 60), -2, 8, -12] {
        let (redis, _db, a) = crate::start();
        a.run(&format!("SELECT serialno.define('s', start => {start})"));
        let by_ping = redis.calls("set");
        for expected in start..start + 4 {
            assert_eq!(a.next("s"), expected);
            redis.run(&format!("DECR {KEY}"));
        }
        assert_eq!(
            redis.calls("set") - by_ping,
            4,
            "how often the key was raised"
        );
    }
}

#[test]
fn the_count_outlives_a_failover_of_postgresql_that_loses_commits() {
    let redis = Redis::start();
    let (db, a) = set_up(Server::start(&[]).database(), redis.url());
    a.next("s");
    let standby = db.server().standby(&[]);
    standby.stop();
    a.run("SELECT next_sequences('s', 4999), next_sequences('s:new', 4999)");
    db.server().kill();
    standby.restart();
    standby.promote();
    let b = db.on(&standby).connect();
    assert!(b.peek("s") < Some(5000));
    assert_eq!([b.next("s"), b.next("s:new")], [5001, 5000]);
}

#[test]
fn databases_that_share_a_prefix_share_the_count() {
    let (redis, db, _) = start();
    let (other, _) = database_on(redis.url());
    let loads = [&db, &other].map(|db| Load::on(db, "s", &[]));
    loads.iter().for_each(Load::goes_on);
    assert_distinct(loads.map(Load::finish).concat());
}
