//! Every SQL function and command on a series of 10,000 counters, beside one of 1,000.

use crate::case::Bench;
use crate::pg;
use serialno_tests::command::Serialno;
use serialno_tests::mysql::{self, Distribution};
use serialno_tests::pg::{Database, Session};
use serialno_tests::redis::{Redis, use_redis};
use std::cell::LazyCell;

const COUNTERS: u64 = 10_000;

/// Calls that differ from mode to mode, each with its name.
const IN_EACH_MODE: [(&str, &str); 12] = [
    ("next_sequence", "SELECT next_sequence('s:7')"),
    (
        "next_sequences of 100",
        "SELECT count(*) FROM next_sequences('s:7', 100)",
    ),
    ("next_number", "SELECT next_number('s', 7)"),
    ("next_serial", "SELECT next_serial('FRS', 202701)"),
    (
        "next_serials of 100",
        "SELECT count(*) FROM next_serials('FRS', 202701, 100)",
    ),
    ("peek", "SELECT serialno.peek('s:7')"),
    ("warm", "SELECT serialno.warm('s:7')"),
    (
        "advance",
        "SELECT serialno.advance('s:7', serialno.peek('s:7') + 5)",
    ),
    ("counters", "SELECT count(*) FROM serialno.counters"),
    ("skip", "SELECT serialno.skip(1, 's')"),
    (
        "restart and forget",
        "BEGIN; SELECT serialno.restart('s:8'), serialno.forget('s:8'); ROLLBACK",
    ),
    (
        "forget_series",
        "BEGIN; SELECT serialno.forget_series('s'); ROLLBACK",
    ),
];

const IN_ANY_MODE: [(&str, &str); 8] = [
    ("key", "SELECT serialno.key('s', 7)"),
    (
        "define, unchanged",
        "SELECT serialno.define('s', step => 1)",
    ),
    (
        "define",
        "BEGIN; SELECT serialno.define('s', step => 2); ROLLBACK",
    ),
    (
        "drop_series",
        "BEGIN; SELECT serialno.drop_series('s', true); ROLLBACK",
    ),
    ("sync", "SELECT serialno.sync('s')"),
    ("audit", "SELECT count(*) FROM serialno.audit('s')"),
    (
        "drop_source and add_source",
        "SELECT serialno.drop_source('s', 'doc', 'number'), serialno.add_source('s', 'doc', 'number', 'tenant')",
    ),
    (
        "attach and detach",
        "BEGIN; SELECT serialno.attach('doc', 'number', 's', 'tenant'); SELECT serialno.detach('doc', 'number'); ROLLBACK",
    ),
];

const COMMANDS: [&[&str]; 7] = [
    &["migrate"],
    &["status"],
    &["next", "s:7"],
    &["advance", "s:7", "1"],
    &["audit", "s"],
    &["skip", "1", "s"],
    &["apply"],
];

const TABLE: &str =
    "CREATE TABLE doc (tenant integer, number varchar(30), PRIMARY KEY (tenant, number))";
const FILE: &str = r#"
    [series.s]
    format = "S-{n:6}"
    source = [{ table = "doc", column = "number", scope_column = "tenant" }]"#;

pub fn run(bench: &Bench) {
    let sizes = [COUNTERS, COUNTERS / 10].map(|counters| bench.size(counters).max(10));
    for mode in ["gapless", "concurrent", "redis"] {
        let servers = LazyCell::new(|| sizes.map(|counters| postgres(mode, counters)));
        let in_any_mode = IN_ANY_MODE.iter().filter(|_| mode == "gapless");
        for (name, sql) in IN_EACH_MODE.iter().chain(in_any_mode) {
            compare(
                bench,
                &format!("{mode}, {name}"),
                &servers,
                |(session, ..)| session.run(sql),
            );
        }
    }
    let servers = LazyCell::new(|| sizes.map(|counters| postgres("gapless", counters)));
    commands(bench, "PostgreSQL", &servers, |(_, db, _)| {
        Serialno::at(db.url())
    });
    for distribution in Distribution::all() {
        let servers = LazyCell::new(|| sizes.map(|counters| mysql(distribution, counters)));
        let engine = distribution.to_string();
        for call in [
            "next_sequence('s:7')",
            "next_number('s', 7, '2027-01-01')",
            "next_serial('FRS', 202701)",
        ] {
            let name = format!("{engine}, {}", call.split('(').next().unwrap());
            compare(bench, &name, &servers, |(session, _)| {
                session.run(&format!("SELECT {call}"))
            });
        }
        commands(bench, &engine, &servers, |(_, db)| db.serialno());
    }
}

fn commands<T>(
    bench: &Bench,
    engine: &str,
    servers: &LazyCell<[T; 2], impl FnOnce() -> [T; 2]>,
    serialno: impl Fn(&T) -> Serialno,
) {
    for arguments in COMMANDS {
        let name = format!("{engine}, serialno {}", arguments[0]);
        compare(bench, &name, servers, |server| match arguments {
            ["apply"] => drop(serialno(server).apply(FILE)),
            // Earlier cases took numbers and stored none, which is a finding.
            ["audit", ..] => drop(serialno(server).run(arguments)),
            _ => drop(serialno(server).ok(arguments)),
        });
    }
}

fn compare<T>(
    bench: &Bench,
    name: &str,
    servers: &LazyCell<[T; 2], impl FnOnce() -> [T; 2]>,
    work: impl Fn(&T),
) {
    let name = format!("scale: {name}");
    bench.beside_a_tenth(&name, servers, |server| bench.mean_time(|| work(server)));
}

fn postgres(mode: &str, counters: u64) -> (Session, Database, Redis) {
    let (db, redis) = (pg::database(), Redis::start());
    let session = db.connect();
    session.run(&use_redis(redis.url(), ""));
    session.run(&format!(
        "{TABLE}; INSERT INTO doc SELECT k, 'S-000001' FROM generate_series(1, {counters}) k"
    ));
    Serialno::at(db.url()).apply(FILE);
    session.run(&format!(
        "SELECT serialno.define(name, mode => '{mode}') FROM unnest('{{s,next_serial}}'::text[]) name;
         SELECT serialno.sync('s'); ANALYZE"
    ));
    (session, db, redis)
}

fn mysql(distribution: &'static Distribution, counters: u64) -> (mysql::Session, mysql::Database) {
    let db = mysql::Server::start(distribution, &[]).database();
    let session = db.connect();
    session.run(&format!(
        "{TABLE};
         INSERT INTO doc SELECT a.i * 10 + b.i + 1, 'S-000001'
         FROM serialno_integers a, serialno_integers b WHERE a.i < {counters} / 10 AND b.i < 10"
    ));
    db.serialno().apply(FILE);
    (session, db)
}
