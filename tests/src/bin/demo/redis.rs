//! Monthly serials that go on when Redis forgets them.

use crate::show::{heading, say, sql, statement};
use serialno_tests::pg::{Load, Server};
use serialno_tests::redis::{Redis, use_redis};

const NEXT: &str = "SELECT next_serial('FRS', 202701)";

pub fn run() {
    heading("Serials that wait for no transaction, on a throwaway PostgreSQL and Redis");
    let (redis, db) = (Redis::start(), Server::start(&[]).database());
    let a = db.connect();
    let command = |text: &str| {
        let reply: String = redis.query(text);
        statement("redis", text, &[vec![reply]]);
    };

    say("A new counter starts after the serials that a table already holds.");
    sql(
        "a",
        &a,
        "CREATE TABLE report AS SELECT 'FRS-2027010041' AS serial",
    );
    sql(
        "a",
        &a,
        "SELECT serialno.add_source('next_serial', 'report', 'serial')",
    );
    sql("a", &a, &use_redis(redis.url(), ", prefix => 'serial:'"));
    sql("a", &a, NEXT);
    command("GET serial:FRS:202701");

    say("Redis loses everything, and the count goes on.");
    command("FLUSHALL");
    sql("a", &a, NEXT);
    sql(
        "a",
        &a,
        "SELECT next_number('next_serial', 'FRS', '2027-01-15')",
    );

    say("4 connections take serials while Redis is flushed 10 times.");
    let load = Load::of(&db, [NEXT; 4], &[]);
    for _ in 0..10 {
        redis.run("FLUSHALL");
        load.goes_on();
    }
    let numbers = load.finish();
    let (count, first, last) = (numbers.len(), numbers[0], numbers[numbers.len() - 1]);
    println!("{count} serials, from {first} to {last}. No repeat.");
}
