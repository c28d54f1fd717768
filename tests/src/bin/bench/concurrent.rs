//! Concurrent mode, beside `nextval` and the PL/pgSQL upsert.

use crate::case::{Bench, per_second};
use crate::pg::{self, slowest, throughput};
use crate::report::Target;
use serialno_tests::pg::Database;

const OURS: &str = "next_sequence('s')";

/// A baseline's name, and its call.
type Baseline = (&'static str, &'static str);
const NEXTVAL: Baseline = ("nextval", "nextval('s')");
const UPSERT: Baseline = ("PL/pgSQL upsert", "upsert('s')");

pub fn run(bench: &Bench) {
    let select = |call: &str| format!("SELECT {call}");
    let slow = |call: &str| format!("BEGIN;\nSELECT {call};\n\\sleep 5 ms\nCOMMIT");
    rate(bench, "SELECT, 1 client", 1, select, NEXTVAL, 1.0);
    rate(bench, "SELECT, 16 clients", 16, select, NEXTVAL, 1.0);
    rate(bench, "SELECT, 16 clients", 16, select, UPSERT, 15.0);
    rate(
        bench,
        "5 ms transactions, 16 clients",
        16,
        slow,
        UPSERT,
        12.0,
    );
    one_statement(bench);
    slowest_calls(bench, "1 client", 1, NEXTVAL);
    slowest_calls(bench, "16 clients", 16, NEXTVAL);
    // Clients that never wait are scheduled less evenly, whatever they run.
    slowest_calls(bench, "16 clients", 16, ("SELECT 1", "1"));
    shared_memory(bench);
}

fn database() -> Database {
    let db = pg::database();
    let set_up = "SELECT serialno.define('s', mode => 'concurrent'); CREATE SEQUENCE s";
    db.connect().run(set_up);
    db
}

fn rate(
    bench: &Bench,
    name: &str,
    clients: usize,
    script: fn(&str) -> String,
    (baseline, theirs): Baseline,
    target: f64,
) {
    let Some(case) = bench.case(&format!("concurrent: {name}")) else {
        return;
    };
    let db = database();
    let rate = |call| throughput(bench, &db, clients, &script(call));
    let target = Target::AtLeast(target);
    case.compare("calls/s", target, || rate(OURS), baseline, || rate(theirs));
}

fn one_statement(bench: &Bench) {
    let Some(case) = bench.case("concurrent: 1 million calls in one statement") else {
        return;
    };
    let (session, n) = (database().connect(), bench.size(1_000_000));
    let rate = |call| {
        let sql = format!("SELECT count({call}) FROM (SELECT generate_series(1, {n})) rows");
        per_second(n, || session.run(&sql))
    };
    let (ours, theirs) = (|| rate(OURS), || rate(NEXTVAL.1));
    case.compare("calls/s", Target::AtLeast(2.0), ours, NEXTVAL.0, theirs);
}

fn slowest_calls(bench: &Bench, name: &str, clients: usize, (baseline, call): Baseline) {
    let Some(case) = bench.case(&format!("concurrent: slowest 0.1% of calls, {name}")) else {
        return;
    };
    let db = database();
    let time = |call| slowest(bench, &db, clients, &format!("SELECT {call}"));
    let (ours, theirs) = (|| time(OURS), || time(call));
    case.compare("ms", Target::None, ours, baseline, theirs);
}

fn shared_memory(bench: &Bench) {
    // The kernel's account of the dynamic segments that a backend has mapped, and whatever the
    // extension has taken from the main segment.
    const BYTES: &str = r"
        SELECT (SELECT coalesce(sum(('x' || lpad(m[2], 16, '0'))::bit(64)::bigint
                                  - ('x' || lpad(m[1], 16, '0'))::bit(64)::bigint), 0)
                FROM regexp_matches(pg_read_file('/proc/self/maps'), '^(\w+)-(\w+) .*/PostgreSQL\.\d+', 'gn') m)
             + (SELECT coalesce(sum(allocated_size), 0) FROM pg_shmem_allocations WHERE name ILIKE 'serialno%')";

    let Some(case) = bench.case("concurrent: shared memory after 1 million keys") else {
        return;
    };
    let (db, n) = (database(), bench.size(1_000_000));
    let session = db.connect();
    let before = session.int(BYTES);
    db.clients(16, |client, session| {
        session.run(&format!(
            "SELECT count(next_sequence('s:' || k)) FROM generate_series({client} + 1, {n}, 16) k"
        ));
    });
    // Enough calls to touch every segment.
    session.run("SELECT count(next_sequence('s:' || k)) FROM generate_series(1, 1000) k");
    let megabytes = || (session.int(BYTES) - before) as f64 / 1e6;
    case.measure("MB", Target::AtMost(32.0), megabytes);
}
