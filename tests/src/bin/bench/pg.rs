//! The PostgreSQL that benchmarks run on, and pgbench as its load.

use crate::case::Bench;
use serialno_tests::pg::{Database, Server, Tree, UPSERT};
use serialno_tests::process::Scratch;
use std::{fs, thread};

/// A database with the release build and the `upsert` baseline, on a new server with default settings.
pub fn database() -> Database {
    database_with(&[])
}

pub fn database_with(settings: &[&str]) -> Database {
    let db = Server::start_from(Tree::release(), settings).database();
    db.connect().run(UPSERT);
    db
}

/// Transactions a second when `clients` connections repeat a pgbench script.
pub fn throughput(bench: &Bench, db: &Database, clients: usize, script: &str) -> f64 {
    throughput_with(bench, db, clients, script, &[])
}

/// As [`throughput`], with more options for pgbench.
pub fn throughput_with(
    bench: &Bench,
    db: &Database,
    clients: usize,
    script: &str,
    options: &[&str],
) -> f64 {
    let report = load(bench, db, clients, script, options);
    let rate = report.lines().find_map(|line| {
        let rest = line.strip_prefix("tps = ")?;
        rest.split(' ').next()?.parse().ok()
    });
    rate.unwrap_or_else(|| panic!("no rate in pgbench's report:\n{report}"))
}

/// The time in milliseconds that the slowest 0.1% of transactions take at least, under that load.
pub fn slowest(bench: &Bench, db: &Database, clients: usize, script: &str) -> f64 {
    let logs = Scratch::new("latency");
    let prefix = format!("--log-prefix={}", logs.join("log").display());
    load(bench, db, clients, script, &["--log", &prefix]);

    let mut microseconds: Vec<u32> = Vec::new();
    for log in fs::read_dir(logs.path()).expect("list pgbench's logs") {
        let log = fs::read_to_string(log.expect("a log").path()).expect("read a log");
        let time = |line: &str| line.split(' ').nth(2)?.parse::<u32>().ok();
        microseconds.extend(log.lines().map(|line| time(line).expect("a time")));
    }
    microseconds.sort_unstable();
    f64::from(microseconds[microseconds.len() * 999 / 1000]) / 1000.0
}

fn load(bench: &Bench, db: &Database, clients: usize, script: &str, more: &[&str]) -> String {
    // Otherwise one sample would pay for cleaning up after the one before.
    let session = db.connect();
    session.run("VACUUM");
    session.run("CHECKPOINT");

    let cores = thread::available_parallelism().map_or(1, usize::from);
    let options = [
        format!("--client={clients}"),
        format!("--jobs={}", clients.min(cores)),
        match bench.duration().as_secs() {
            0 => "--transactions=10".into(),
            seconds => format!("--time={seconds}"),
        },
    ];
    let options = options.each_ref().map(String::as_str);
    db.pgbench(script, &[&options, more].concat())
}
