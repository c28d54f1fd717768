//! `list`, `check` and `copy` on a million counters.

use crate::case::{Bench, per_second};
use crate::report::Target;
use serialno_tests::command::binary;
use serialno_tests::mysql::{Distribution, Server};
use serialno_tests::pg;
use serialno_tests::process::output_with_input;
use std::cell::LazyCell;
use std::process::{Command, Stdio};

/// Two databases of one engine: one with counters, and one to copy them to.
struct Pair {
    urls: [String; 2],
    /// Leaves the first with this many counters.
    fill: Box<dyn Fn(u64)>,
    empty_target: Box<dyn Fn()>,
    dump_and_load: Box<dyn Fn()>,
}

pub fn run(bench: &Bench) {
    cases(bench, "PostgreSQL", postgres);
    for distribution in Distribution::all() {
        cases(bench, &distribution.to_string(), || mysql(distribution));
    }
}

fn cases(bench: &Bench, engine: &str, pair: impl FnOnce() -> Pair) {
    let (pair, n) = (LazyCell::new(pair), bench.size(1_000_000));
    for command in ["list", "check", "copy"] {
        let case = |what| {
            bench.case(&format!(
                "command: {engine}, {command} of 1 million counters, {what}"
            ))
        };
        let rate = |n| {
            (pair.empty_target)();
            per_second(n, || _ = megabytes(&pair, command))
        };
        if let Some(case) = case("linear") {
            let at_size = |n| {
                (pair.fill)(n);
                rate(n)
            };
            let (large, small) = (|| at_size(n), || at_size(n / 10));
            case.compare(
                "counters/s",
                Target::AtLeast(0.8),
                large,
                "100,000 of them",
                small,
            );
        }
        if let Some(case) = case("memory") {
            (pair.fill)(n);
            case.measure("MB", Target::AtMost(100.0), || megabytes(&pair, command));
        }
        if let Some(case) = (command == "copy").then(|| case("speed")).flatten() {
            (pair.fill)(n);
            let theirs = || {
                (pair.empty_target)();
                per_second(n, &pair.dump_and_load)
            };
            case.compare(
                "counters/s",
                Target::AtLeast(0.34),
                || rate(n),
                "dump and load",
                theirs,
            );
        }
    }
}

/// Runs the command, and returns its peak memory.
fn megabytes(pair: &Pair, command: &str) -> f64 {
    let mut time = Command::new("/usr/bin/time");
    time.args(["--format", "%M"])
        .arg(binary())
        .arg(command)
        .stdout(Stdio::null());
    let [from, to] = &pair.urls;
    time.envs([
        ("DATABASE_URL", from),
        ("SERIALNO_FROM", from),
        ("SERIALNO_TO", to),
    ]);
    let printed = String::from_utf8(output_with_input(&mut time, "").stderr).unwrap();
    printed.trim().parse::<f64>().expect(&printed) / 1024.0
}

/// Pipes one program into another.
fn pipe(mut from: Command, mut to: Command) {
    let mut dump = from.stdout(Stdio::piped()).spawn().unwrap();
    let loaded = to
        .stdin(dump.stdout.take().unwrap())
        .stdout(Stdio::null())
        .status()
        .unwrap();
    assert!(dump.wait().unwrap().success() && loaded.success());
}

fn postgres() -> Pair {
    let server = pg::Server::start_from(pg::Tree::release(), &[]);
    let (from, to) = (server.database(), server.database());
    let (source, target) = (from.connect(), to.connect());
    Pair {
        urls: [from.url(), to.url()],
        fill: Box::new(move |n| {
            source.run(&format!(
                "TRUNCATE serialno.sequence;
                 INSERT INTO serialno.sequence SELECT 'invoice:' || k, 1, 1 FROM generate_series(1, {n}) k"
            ));
            source.run("VACUUM ANALYZE serialno.sequence");
        }),
        empty_target: Box::new(move || target.run("TRUNCATE serialno.sequence")),
        dump_and_load: Box::new(move || {
            let (mut dump, mut load) = (from.command("pg_dump"), to.command("psql"));
            dump.arg("--data-only");
            load.args(["-Xq", "--set=ON_ERROR_STOP=1"]);
            pipe(dump, load);
        }),
    }
}

fn mysql(distribution: &'static Distribution) -> Pair {
    let server = Server::start(distribution, &[]);
    let (from, to) = (server.database(), server.database());
    let (source, target) = (from.connect(), to.connect());
    Pair {
        urls: [from.url(), to.url()],
        fill: Box::new(move |n| {
            source.run(&format!(
                "TRUNCATE `sequence`;
                 INSERT INTO `sequence` SELECT CONCAT('invoice:', a.i * 1000 + b.i), 1, 1
                 FROM serialno_integers a, serialno_integers b WHERE a.i < {} ORDER BY 1",
                n / 1000
            ));
        }),
        empty_target: Box::new(move || target.run("TRUNCATE `sequence`")),
        dump_and_load: Box::new(move || {
            let mut dump = server.command("mysqldump", "mariadb-dump");
            dump.args(["--no-create-info", from.name(), "sequence"]);
            pipe(dump, to.client());
        }),
    }
}
