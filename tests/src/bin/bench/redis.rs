//! Redis mode, beside the original script and concurrent mode.

use crate::case::{Bench, per_second};
use crate::pg::{self, slowest, throughput};
use crate::report::Target;
use redis::{Client, Connection, Script};
use serialno_tests::at_once;
use serialno_tests::pg::Database;
use serialno_tests::redis::{ORIGINAL, Redis, use_redis};
use std::time::Instant;

const SERIAL: &str = "SELECT next_serial('FRS', 202701)";
const CLIENTS: [(usize, &str); 2] = [(1, "1 client"), (16, "16 clients")];

/// The original's main table and log table, with a year of serials for ten modules.
const TABLES: &str = r#"
    CREATE TABLE main (serial text COLLATE "C" PRIMARY KEY);
    INSERT INTO main
    SELECT module || '-' || to_char(month, 'YYYYMM') || to_char(n, 'FM0000')
    FROM unnest('{ACC,BIL,CRM,FRS,HRM,INV,ORD,PAY,RMA,WMS}'::text[]) module,
         generate_series('2026-02-01'::date, '2027-01-01', '1 month') month,
         generate_series(1, 500) n;
    CREATE TABLE log (LIKE main INCLUDING ALL);
    INSERT INTO log TABLE main;
    ANALYZE main, log;
    SELECT serialno.add_source('next_serial', 'main', 'serial');
    SELECT serialno.add_source('next_serial', 'log', 'serial')"#;

pub fn run(bench: &Bench) {
    for (clients, name) in CLIENTS {
        one_at_a_time(bench, name, clients);
        pooled(bench, name, clients);
        batches(bench, name, clients);
        slowest_calls(bench, name, clients);
    }
    frozen(bench);
}

fn start() -> (Redis, Database) {
    let (redis, db) = (Redis::start(), pg::database());
    db.connect().run(&use_redis(redis.url(), ""));
    (redis, db)
}

/// Over TCP, as the extension connects.
fn connect(redis: &Redis) -> Connection {
    let connection = Client::open(redis.url()).and_then(|client| client.get_connection());
    connection.expect("connect to Redis")
}

/// Calls a second, where each client repeats what `connect` gives it.
fn calls<F: FnMut() + Send>(bench: &Bench, clients: usize, connect: impl Fn() -> F) -> f64 {
    let duration = bench.duration();
    let rates = at_once((0..clients).map(|_| connect()), |_, mut call| {
        // The first call of a connection loads code and may read the sources.
        call();
        let (start, mut count) = (Instant::now(), 0.0);
        while start.elapsed() < duration {
            call();
            count += 1.0;
        }
        count / start.elapsed().as_secs_f64()
    });
    rates.iter().sum()
}

/// A call that runs a prepared statement, on a connection of its own.
fn prepared(db: &Database, sql: &str) -> impl FnMut() + Send + use<> {
    let session = db.connect();
    let statement = session.client().prepare(sql).unwrap();
    move || assert!(!session.client().query(&statement, &[]).unwrap().is_empty())
}

fn one_at_a_time(bench: &Bench, name: &str, clients: usize) {
    let Some(case) = bench.case(&format!("redis: next_serial, {name}")) else {
        return;
    };
    let (redis, db) = start();
    db.connect().run(TABLES);
    // pgbench cannot speak to Redis, so both sides run on the same driver here.
    let original = || {
        let (session, mut connection) = (db.connect(), connect(&redis));
        let queries = ["main", "log"].map(|table| {
            let sql = format!("SELECT max(serial) FROM {table} WHERE serial LIKE 'FRS-202701%'");
            session.client().prepare(&sql).unwrap()
        });
        let script = Script::new(ORIGINAL);
        move || {
            let found = queries.iter().map(|query| {
                let serial: String = session.client().query_one(query, &[]).unwrap().get(0);
                serial["FRS-202701".len()..].parse::<i64>().unwrap()
            });
            let mut call = script.key("FRS:202701");
            call.arg(found.max())
                .invoke::<i64>(&mut connection)
                .unwrap();
        }
    };
    let ours = || calls(bench, clients, || prepared(&db, SERIAL));
    let theirs = || calls(bench, clients, original);
    let baseline = "two MAX queries and the script";
    case.compare("calls/s", Target::AtLeast(2.0), ours, baseline, theirs);
}

fn pooled(bench: &Bench, name: &str, clients: usize) {
    let Some(case) = bench.case(&format!("redis: prefetch of 1,000, {name}")) else {
        return;
    };
    let (_redis, db) = start();
    db.connect().run(
        "SELECT serialno.define('r', mode => 'redis', prefetch => 1000);
         SELECT serialno.define('c', mode => 'concurrent')",
    );
    let rate = |key| {
        throughput(
            bench,
            &db,
            clients,
            &format!("SELECT next_sequence('{key}')"),
        )
    };
    let (ours, theirs) = (|| rate("r"), || rate("c"));
    case.compare(
        "calls/s",
        Target::AtLeast(0.9),
        ours,
        "concurrent mode",
        theirs,
    );
}

fn batches(bench: &Bench, name: &str, clients: usize) {
    let Some(case) = bench.case(&format!("redis: next_serials of 1,000, {name}")) else {
        return;
    };
    let (redis, db) = start();
    let script = Script::new(ORIGINAL);
    script.load(&mut connect(&redis)).unwrap();
    let original = || {
        let (mut connection, mut pipeline) = (connect(&redis), redis::pipe());
        for _ in 0..1000 {
            pipeline.invoke_script(script.key("FRS:202701").arg(0));
        }
        move || {
            assert_eq!(
                pipeline.query::<Vec<i64>>(&mut connection).unwrap().len(),
                1000
            )
        }
    };
    let batch = "SELECT next_serials('FRS', 202701, 1000)";
    let ours = || 1000.0 * throughput(bench, &db, clients, batch);
    let theirs = || 1000.0 * calls(bench, clients, original);
    let baseline = "the script, pipelined";
    case.compare("numbers/s", Target::AtLeast(10.0), ours, baseline, theirs);
}

fn slowest_calls(bench: &Bench, name: &str, clients: usize) {
    let Some(case) = bench.case(&format!("redis: slowest 0.1% of calls, {name}")) else {
        return;
    };
    let (_redis, db) = start();
    case.measure("ms", Target::None, || slowest(bench, &db, clients, SERIAL));
}

fn frozen(bench: &Bench) {
    let Some(case) = bench.case("redis: longest wait on a frozen Redis, 16 clients") else {
        return;
    };
    let (redis, db) = start();
    db.connect().run(SERIAL);
    redis.process().freeze();
    case.measure("ms", Target::AtMost(1000.0), || {
        let waits = db.clients(16, |client, session| {
            // Staggered, so that some arrive when a request is about to give up.
            session.run(&format!("SELECT pg_sleep({client} * 0.06)"));
            1000.0 / per_second(1, || drop(session.fails(SERIAL, "58000")))
        });
        waits.into_iter().fold(0.0, f64::max)
    });
}
