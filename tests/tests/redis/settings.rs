//! `serialno.use_redis`.

use crate::{KEY, NEXT, SERIAL, start};
use serialno_tests::pg::{self, Load, Session};
use serialno_tests::redis::{Redis, use_redis};

const STOP: &str = "SELECT serialno.use_redis(null)";
const PING: &str = "SELECT serialno.ping_redis()";

fn mode_of_next_serial(session: &Session) -> String {
    session.text("SELECT mode FROM serialno.counters WHERE series = 'next_serial'")
}

#[test]
fn it_moves_next_serial_to_redis_and_a_null_url_moves_it_back() {
    let (redis, db) = (Redis::start(), pg::database());
    let a = db.connect();
    let load = Load::of(&db, [SERIAL; 4], &[]);
    for _ in 0..5 {
        assert!(!a.bool(PING));
        assert_eq!(mode_of_next_serial(&a), "concurrent");
        a.run(&use_redis(redis.url(), ", prefix => ''"));
        load.goes_on();
        assert!(a.bool(PING));
        assert_eq!(mode_of_next_serial(&a), "redis");
        assert!(redis.get("FRS:202701").is_some());
        a.run(STOP);
        redis.run("FLUSHALL");
        load.goes_on();
    }
    load.finish();
}

#[test]
fn a_gapless_next_serial_stays_gapless() {
    let (redis, a) = (Redis::start(), pg::database());
    let a = a.connect();
    a.run(&format!(
        "SELECT serialno.define('next_serial', mode => 'gapless'); {SERIAL}"
    ));
    for change in [&use_redis(redis.url(), ""), STOP] {
        a.run(change);
        assert_eq!(mode_of_next_serial(&a), "gapless");
    }
}

#[test]
fn open_connections_follow_a_change_once_it_commits() {
    let (first, db, a) = start();
    let (second, b) = (Redis::start(), db.connect());
    let change = use_redis(second.url(), ", prefix => 'app:'");
    assert_eq!(
        b.int(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {NEXT}")),
        1
    );
    a.run(&format!("BEGIN; {change}; ROLLBACK"));
    assert_eq!([a.next("s"), b.next("s")], [2, 3]);
    a.run(&change);
    assert_eq!([b.next("s"), a.next("s")], [4, 5]);
    assert_eq!([first.get(KEY), second.get(KEY)], [Some(3), Some(5)]);
}

#[test]
fn calls_at_the_same_time_leave_one_setting() {
    let (redis, db) = (Redis::start(), pg::database());
    db.clients(8, |_, session| session.run(&use_redis(redis.url(), "")));
    assert_eq!(db.connect().int("SELECT count(*) FROM serialno.redis"), 1);
}

#[test]
fn stopping_names_the_series_that_still_need_redis() {
    let (_redis, _db, a) = start();
    a.next("s");
    a.notices();
    a.run(STOP);
    assert!(
        a.notices()
            .iter()
            .any(|notice| notice.message().contains("\"s\""))
    );
    let error = a.refused(NEXT, "58000", "\"s\"");
    assert!(error.hint().unwrap().contains("use_redis"));
    a.run("SELECT serialno.define('s', mode => 'concurrent')");
    assert!(a.next("s") > 1);
}

#[test]
fn a_redis_that_is_out_of_reach_draws_a_notice_and_fails_a_ping() {
    let (redis, _db, a) = start();
    assert!(a.notices().is_empty());
    assert!(a.bool(PING));
    assert_eq!(redis.query::<i64>("DBSIZE"), 0);
    redis.kill();
    a.run(&use_redis(redis.url(), ""));
    assert!(a.notices()[0].message().contains(&redis.address()));
    a.refused(PING, "58000", &redis.address());
}

#[test]
fn a_restored_database_says_that_it_needs_redis() {
    let (redis, db, a) = start();
    let last = a.int(&format!("{SERIAL}; {NEXT}"));
    let restored = db.server().empty_database("");
    restored.psql("postgres", &db.dump("postgres", &[]));
    let b = restored.connect();
    b.refused(NEXT, "58000", "\"s\"");
    b.refused(SERIAL, "58000", "\"next_serial\"");
    b.run(&use_redis(redis.url(), ""));
    assert!(b.next("s") > last);
}

#[test]
fn a_bad_url_is_refused_with_its_fault_and_changes_nothing() {
    let (redis, _db, a) = start();
    for (url, fault) in [
        ("", "no scheme"),
        ("HOST", "no scheme"),
        ("http://HOST", "unknown scheme"),
        ("redis+ring://HOST", "unknown scheme"),
        ("rediss+unix://SOCKET", "unknown scheme"),
        ("redis://", "host"),
        ("redis://127.0.0.1:65536", "port"),
        ("redis://HOST/zero", "database"),
        ("redis://HOST,HOST", "several hosts"),
        ("redis://HOST?ssl=true", "parameter"),
        ("redis://HOST?ca_file=/absent", "parameter"),
        ("rediss://HOST?cafile=/absent", "parameter"),
        ("rediss://HOST?ca_file=/a&ca_file=/b", "repeated"),
        ("rediss://HOST?cert_file=/absent", "key_file"),
        ("rediss://HOST/#insecure", "database"),
        ("redis://:%FF@HOST", "escape"),
        ("redis+sentinel://HOST", "service"),
        (
            "redis+sentinel://HOST/a?sentinel_password=b@c",
            "? before an @",
        ),
        ("redis+cluster://HOST,", "host"),
        ("redis+unix://.SOCKET", "absolute"),
    ] {
        let url = url.replace("HOST", &redis.address());
        let url = url.replace("SOCKET", redis.socket().to_str().unwrap());
        a.refused(&use_redis(&url, ""), "22023", fault);
    }
    assert_eq!(a.next("s"), 1);
    assert_eq!(redis.get(KEY), Some(1));
}

#[test]
fn ping_names_the_cause_when_redis_answers_but_would_not_count() {
    let unused = serialno_tests::process::Port::reserve();
    for (change, cause) in [
        ("CONFIG SET maxmemory 1", "memory"),
        (&format!("REPLICAOF 127.0.0.1 {unused}"), "replica"),
        ("CONFIG SET min-replicas-to-write 1", "replicas"),
        ("ACL SETUSER default -incrby", "command"),
        ("ACL SETUSER default -set", "command"),
    ] {
        let redis = serialno_tests::redis::Redis::start();
        let (_db, a) = crate::database_on(redis.url());
        assert!(a.bool("SELECT serialno.ping_redis()"));
        redis.run(change);
        a.refused("SELECT serialno.ping_redis()", "58000", cause);
    }
}
