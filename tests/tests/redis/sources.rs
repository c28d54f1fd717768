//! Sources stand in for what Redis has lost.

use crate::{SERIAL, start};
use serialno_tests::assert_one_to;
use serialno_tests::redis::use_redis;

const TABLES: &str = "
    CREATE TABLE main (serial text); INSERT INTO main VALUES ('FRS-2027010041');
    CREATE TABLE log (serial text); INSERT INTO log VALUES ('FRS-2027010057');
    SELECT serialno.add_source('next_serial', 'main', 'serial');
    SELECT serialno.add_source('next_serial', 'log', 'serial')";

#[test]
fn sources_are_read_on_first_use_and_after_redis_has_lost_the_key_and_not_in_between() {
    let (redis, _db, a) = start();
    a.run(TABLES);
    assert_eq!(a.int(SERIAL), 58);

    // As a service on the original script would, just before Redis forgets that it drew them.
    a.run("INSERT INTO main VALUES ('FRS-2027010070')");
    assert_eq!(a.int(SERIAL), 59);
    redis.run("FLUSHALL");
    assert_eq!(a.int(SERIAL), 71);

    a.run("INSERT INTO log VALUES ('FRS-20270110000')");
    redis.run("SET app:FRS:202701 70");
    assert_eq!(a.int(SERIAL), 10_001);

    a.run("TRUNCATE main, log");
    redis.run("FLUSHALL");
    assert_eq!(
        a.text("SELECT next_number('next_serial', 'FRS', '2027-01-05')"),
        "FRS-20270110002"
    );
}

#[test]
fn an_old_snapshot_does_not_lead_into_serials_that_outside_callers_have_stored() {
    let (redis, _db, a) = start();
    a.run(TABLES);
    assert_eq!(a.int(SERIAL), 58);
    redis.run("SET app:FRS:202701 80");
    redis.run("SAVE");
    redis.run("SET app:FRS:202701 100");
    a.run("INSERT INTO log VALUES ('FRS-2027010100')");
    redis.restart();
    assert_eq!(a.int(SERIAL), 101);
}

#[test]
fn sources_are_not_read_for_each_number_that_an_outside_caller_draws() {
    let (redis, db, a) = start();
    a.run(TABLES);
    a.run(SERIAL);
    let holder = db.connect();
    holder.run("BEGIN; LOCK log");
    a.run("SET lock_timeout = 10");
    for _ in 0..3 {
        let theirs: i64 = redis.query("INCR app:FRS:202701");
        assert_eq!(a.int(SERIAL), theirs + 1);
    }
}

#[test]
fn a_crowd_that_finds_the_key_lost_goes_on_together_after_the_sources() {
    for prefetch in [1, 10] {
        let (redis, db, a) = start();
        a.run(TABLES);
        a.run(&format!(
            "SELECT serialno.define('next_serial', prefetch => {prefetch})"
        ));
        a.run("SELECT next_serials('FRS', 202701, 10); INSERT INTO log VALUES ('FRS-2027015000')");
        redis.run("FLUSHALL");
        let numbers = db.clients(16, |_, session| session.int(SERIAL) - 5000);
        assert_one_to(16, numbers);
    }
}

#[test]
fn a_source_that_cannot_be_read_fails_the_call_and_leaves_redis_alone() {
    let (redis, db, a) = start();
    a.run(TABLES);
    a.run(SERIAL);
    redis.run("FLUSHALL");
    a.run("BEGIN; INSERT INTO log VALUES ('FRS-2027010070'); LOCK log");
    let b = db.connect();
    b.fails(&format!("SET LOCAL lock_timeout = 10; {SERIAL}"), "55P03");
    assert_eq!(redis.get("app:FRS:202701"), None);
    a.run("COMMIT");
    assert_eq!(b.int(SERIAL), 71);
}

#[test]
fn a_fallback_starts_after_the_sources() {
    let (redis, _db, a) = start();
    a.run(TABLES);
    a.run(&use_redis(redis.url(), ", fallback => true"));
    a.run(SERIAL);
    a.run("INSERT INTO log VALUES ('FRS-2027015000')");
    redis.kill();
    assert_eq!(a.int(SERIAL), 5001);
}

#[test]
fn leaving_redis_with_a_sync_goes_on_after_what_outside_callers_stored() {
    let (_redis, _db, a) = start();
    a.run(TABLES);
    a.run(SERIAL);
    a.run("INSERT INTO log VALUES ('FRS-2027015000')");
    a.run("BEGIN; SELECT serialno.use_redis(null); SELECT serialno.sync('next_serial'); COMMIT");
    assert_eq!(a.int(SERIAL), 5001);
}
