//! MySQL and MariaDB, beside the original procedure.

use crate::case::{Bench, per_second};
use crate::report::Target;
use ::mysql::prelude::Queryable;
use serialno_tests::at_once;
use serialno_tests::mysql::{Database, Distribution, ORIGINAL, Server, Session};
use serialno_tests::process::run as run_program;
use std::cell::LazyCell;
use std::time::Instant;

const BASELINE: &str = "original procedure";
const PROCEDURE: &str = "CALL get_sequence_proc";

/// serialno and the original, in two databases of one server with its default settings.
struct Pair {
    ours: Database,
    original: Database,
}

pub fn run(bench: &Bench) {
    for distribution in Distribution::all() {
        let pair = LazyCell::new(|| {
            let server = Server::start(distribution, &[]);
            let (ours, original) = (server.database(), server.empty_database());
            original.script(ORIGINAL);
            for db in [&ours, &original] {
                let integers = format!("{}.serialno_integers", ours.name());
                db.connect().run(&format!(
                    "INSERT INTO `sequence` SELECT a.i * 1000 + b.i, 1, 1
                     FROM {integers} a, {integers} b WHERE a.i < 10"
                ));
            }
            Pair { ours, original }
        });
        let case = |name: &str| bench.case(&format!("mysql: {distribution}, {name}"));

        for (routine, call, target) in [
            ("procedure", PROCEDURE, Target::AtLeast(1.0)),
            ("function", "SELECT next_sequence", Target::AtLeast(0.9)),
        ] {
            for (keys, spread) in [(1, "one key"), (10_000, "10,000 keys")] {
                for (clients, crowd) in [(1, "1 client"), (16, "16 clients")] {
                    if let Some(case) = case(&format!("{routine}, {spread}, {crowd}")) {
                        let ours = || throughput(bench, &pair.ours, call, keys, clients);
                        let theirs = || throughput(bench, &pair.original, PROCEDURE, keys, clients);
                        case.compare("calls/s", target, ours, BASELINE, theirs);
                    }
                }
            }
        }
        if let Some(case) = case("batches of 1,000") {
            let (session, batches) = (pair.ours.connect(), bench.size(500));
            let ours = || {
                per_second(batches * 1000, || {
                    (0..batches).for_each(|_| batch(&session))
                })
            };
            let theirs = || throughput(bench, &pair.original, PROCEDURE, 1, 1);
            case.compare("numbers/s", Target::AtLeast(200.0), ours, BASELINE, theirs);
        }
        if let Some(case) = case("100,000 calls in one INSERT ... SELECT") {
            let (session, n) = (pair.ours.connect(), bench.size(100_000));
            let (large, small) = (
                || insert_select(&session, n),
                || insert_select(&session, n / 10),
            );
            case.compare(
                "calls/s",
                Target::AtLeast(0.8),
                large,
                "10,000 of them",
                small,
            );
        }
        if let Some(case) = case("migrate with nothing to do") {
            let runs = bench.size(50);
            let time = |command: &mut _| {
                1000.0 / per_second(runs, || (0..runs).for_each(|_| drop(run_program(command))))
            };
            let (mut migrate, mut client) = (
                pair.ours.serialno().command(&["migrate"]),
                pair.ours.client(),
            );
            client.args(["--execute", "SELECT 1"]);
            let (ours, theirs) = (|| time(&mut migrate), || time(&mut client));
            case.compare(
                "ms",
                Target::AtMost(3.0),
                ours,
                "the client's SELECT 1",
                theirs,
            );
        }
    }
}

fn throughput(bench: &Bench, db: &Database, call: &str, keys: u32, clients: usize) -> f64 {
    let duration = bench.duration();
    let rates = at_once((0..clients).map(|_| db.connect()), |_, session| {
        let mut client = session.client();
        let (start, mut calls) = (Instant::now(), 0);
        while start.elapsed() < duration {
            client
                .query_drop(format!("{call}('{}')", fastrand::u32(..keys)))
                .unwrap();
            calls += 1;
        }
        f64::from(calls) / start.elapsed().as_secs_f64()
    });
    rates.iter().sum()
}

fn batch(session: &Session) {
    let numbers: Vec<i64> = session
        .client()
        .query("CALL next_sequences('batch', 1000)")
        .unwrap();
    assert_eq!(numbers.len(), 1000);
}

fn insert_select(session: &Session, n: u64) -> f64 {
    session.run("DROP TABLE IF EXISTS t; CREATE TABLE t (n BIGINT)");
    per_second(n, || {
        session.run(&format!(
            "INSERT INTO t SELECT next_sequence('rows') FROM serialno_integers a, serialno_integers b
             WHERE a.i < {} AND b.i < 100",
            n / 100
        ));
    })
}
