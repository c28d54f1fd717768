//! What Redis is asked, and what it holds.

use crate::{KEY, NEXT, SERIAL, start};
use serialno_tests::pg::{self, Load};
use serialno_tests::redis::{ORIGINAL, Redis, use_redis};
use serialno_tests::{assert_distinct, assert_one_to};

#[test]
fn the_default_prefix_names_the_database() {
    let (redis, db) = (Redis::start(), pg::database());
    let a = db.connect();
    a.run(&use_redis(redis.url(), ""));
    a.run("SELECT next_serials('FRS', 202701, 3)");
    let key = format!("serialno:{}:next_serial:FRS:202701", db.name());
    assert_eq!(redis.query::<Vec<String>>("KEYS *"), [key.as_str()]);
    assert_eq!(redis.get(&key), Some(3));
}

#[test]
fn a_service_on_the_original_script_can_share_a_counter() {
    let (redis, db, a) = start();
    let original = || {
        redis
            .ask::<i64>(&["EVAL", ORIGINAL, "1", "app:FRS:202701", "41"])
            .unwrap()
    };
    assert_eq!(
        [original(), a.int(SERIAL), original(), a.int(SERIAL)],
        [42, 43, 44, 45]
    );

    let load = Load::of(&db, [SERIAL; 4], &[]);
    let mut numbers: Vec<i64> = (0..200).map(|_| original()).collect();
    numbers.extend(load.finish());
    assert_one_to(numbers.len() as i64, numbers.iter().map(|n| n - 45));
}

#[test]
fn the_ceiling_covers_a_leap_that_an_outside_caller_caused() {
    let (redis, _db, a) = start();
    a.next("s");
    redis.run(&format!("INCRBY {KEY} 1000000"));
    assert_eq!(a.next("s"), 1_000_002);
    assert!(a.int("SELECT current_no FROM serialno.sequence") >= 1_000_002);
}

#[test]
fn an_outside_caller_cannot_push_a_counter_past_its_maximum() {
    let (redis, _db, a) = start();
    a.run("SELECT serialno.define('s', max => 100)");
    a.next("s");
    redis.run(&format!("SET {KEY} 100"));
    a.refused(NEXT, "2200H", "\"s\"");
}

#[test]
fn a_batch_or_a_pool_costs_one_request() {
    let (redis, db, a) = start();
    a.next("s");
    redis.run("CONFIG RESETSTAT");
    a.run("SELECT next_sequences('s', 1000)");
    assert_eq!(redis.calls("incrby"), 1);

    a.run("SELECT serialno.define('s', prefetch => 500)");
    a.run("SELECT serialno.warm('s:pool')");
    assert_eq!(redis.get("app:s:pool"), Some(500));
    redis.run("CONFIG RESETSTAT");
    let numbers = db.clients(10, |_, session| {
        (0..100).map(|_| session.next("s:pool")).collect::<Vec<_>>()
    });
    assert_one_to(1000, numbers.concat());
    assert_eq!(redis.calls("incrby"), 1);
}

#[test]
fn callers_that_wait_together_share_a_request_and_take_no_more_than_they_use() {
    let (redis, db, _) = start();
    let numbers = db.clients(16, |_, session| {
        session.ints("SELECT next_sequence('s') FROM generate_series(1, 200)")
    });
    assert_one_to(3200, numbers.concat());
    assert!(redis.calls("incrby") < 3200);
    assert_eq!(redis.get(KEY), Some(3200));
}

#[test]
fn a_key_that_cannot_count_is_named_and_left_alone_even_with_fallback() {
    let (redis, _db, a) = start();
    a.run(&use_redis(
        redis.url(),
        ", prefix => 'app:', fallback => true",
    ));
    let mut numbers = vec![a.next("s")];
    for (command, value, sqlstate) in [
        ("RPUSH", "7", "22023"),
        ("SET", "seven", "22023"),
        ("SET", "", "22023"),
        ("SET", "1.5", "22023"),
        ("SET", "007", "22023"),
        ("SET", "99999999999999999999", "22023"),
        ("SET", "9223372036854775807", "2200H"),
    ] {
        redis.run("FLUSHALL");
        redis.run(&format!("{command} {KEY} {value}"));
        let dump = || redis.query::<redis::Value>(&format!("DUMP {KEY}"));
        let before = dump();
        a.refused(NEXT, sqlstate, KEY);
        assert_eq!(dump(), before, "{value}");
        redis.run("FLUSHALL");
        numbers.push(a.next("s"));
    }
    assert_one_to(8, assert_distinct(numbers));
}

#[test]
fn a_script_that_redis_has_forgotten_is_sent_again() {
    let (redis, _db, a) = start();
    a.next("s");
    redis.run("SCRIPT FLUSH");
    assert_eq!(a.next("s"), 2);
}
