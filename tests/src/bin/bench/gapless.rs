//! Gapless mode on PostgreSQL, beside the PL/pgSQL upsert.

use crate::case::{Bench, per_second};
use crate::pg::{database, slowest, throughput};
use crate::report::Target;
use serialno_tests::pg::Session;

const UPSERT: &str = "PL/pgSQL upsert";

pub fn run(bench: &Bench) {
    select(bench, "one key, 16 clients", 1, 16, 4.0);
    select(bench, "one key, 1 client", 1, 1, 1.2);
    select(bench, "10,000 keys, 16 clients", 10_000, 16, 1.2);
    slowest_calls(bench);
    insert(bench, "64 clients", 64, "off", 2.0);
    insert(bench, "group_commit, 16 clients", 16, "on", 3.0);
    one_statement(bench);
    linear(bench, "statements", statements);
    linear(bench, "PL/pgSQL statements", plpgsql_statements);
    linear(bench, "keys", keys);
    memory(bench);
}

fn select(bench: &Bench, name: &str, keys: u64, clients: usize, target: f64) {
    let Some(case) = bench.case(&format!("gapless: SELECT, {name}")) else {
        return;
    };
    let db = database();
    db.connect().run(&format!(
        "SELECT next_sequence(k::text), upsert(k::text) FROM generate_series(1, {keys}) k"
    ));
    let rate = |function| {
        let script = format!("\\set key random(1, {keys})\nSELECT {function}(:key)");
        throughput(bench, &db, clients, &script)
    };
    let (ours, theirs) = (|| rate("next_sequence"), || rate("upsert"));
    case.compare("calls/s", Target::AtLeast(target), ours, UPSERT, theirs);
}

fn slowest_calls(bench: &Bench) {
    let Some(case) = bench.case("gapless: slowest 0.1% of calls, one key, 16 clients") else {
        return;
    };
    let db = database();
    let time = |function| slowest(bench, &db, 16, &format!("SELECT {function}('k')"));
    let (ours, theirs) = (|| time("next_sequence"), || time("upsert"));
    case.compare("ms", Target::None, ours, UPSERT, theirs);
}

fn insert(bench: &Bench, name: &str, clients: usize, group_commit: &str, target: f64) {
    let Some(case) = bench.case(&format!("gapless: INSERT with a default, {name}")) else {
        return;
    };
    let db = database();
    db.connect().run(&format!(
        "ALTER DATABASE {} SET serialno.group_commit = {group_commit}",
        db.name()
    ));
    let rate = |function| {
        db.connect().run(&format!(
            "DROP TABLE IF EXISTS orders;
             DELETE FROM serialno.sequence;
             DELETE FROM plain_sequence;
             CREATE TABLE orders (number bigint PRIMARY KEY DEFAULT {function}('order'), item text)"
        ));
        let script = "INSERT INTO orders (item) VALUES ('tea') RETURNING number";
        throughput(bench, &db, clients, script)
    };
    let (ours, theirs) = (|| rate("next_sequence"), || rate("upsert"));
    case.compare("rows/s", Target::AtLeast(target), ours, UPSERT, theirs);
}

fn one_statement(bench: &Bench) {
    let Some(case) = bench.case("gapless: 1 million calls in one statement") else {
        return;
    };
    let (session, n) = (database().connect(), bench.size(1_000_000));
    session.run("CREATE SEQUENCE s");
    let rate = |call| {
        let sql = format!("SELECT count({call}) FROM (SELECT generate_series(1, {n})) rows");
        per_second(n, || session.run(&sql))
    };
    let (ours, theirs) = (|| rate("next_sequence('k')"), || rate("nextval('s')"));
    case.compare("calls/s", Target::AtLeast(2.0), ours, "nextval", theirs);
}

/// Work that takes linear time keeps its rate at ten times the size, where quadratic work keeps a tenth.
fn linear(bench: &Bench, what: &str, work: fn(&Session, u64)) {
    let Some(case) = bench.case(&format!("gapless: 100,000 {what} in one transaction")) else {
        return;
    };
    let (session, n) = (database().connect(), bench.size(100_000));
    let rate = |n| {
        session.run("TRUNCATE serialno.sequence");
        per_second(n, || {
            session.run("BEGIN");
            work(&session, n);
            session.run("COMMIT");
        })
    };
    let (large, small) = (|| rate(n), || rate(n / 10));
    let baseline = "10,000 of them";
    case.compare("calls/s", Target::AtLeast(0.8), large, baseline, small);
}

fn statements(session: &Session, n: u64) {
    let mut client = session.client();
    let call = client.prepare("SELECT next_sequence('k')").unwrap();
    for _ in 0..n {
        client.query_one(&call, &[]).unwrap();
    }
}

fn plpgsql_statements(session: &Session, n: u64) {
    session.run(&format!(
        "DO $$ BEGIN FOR i IN 1..{n} LOOP PERFORM next_sequence('k'); END LOOP; END $$"
    ));
}

fn keys(session: &Session, n: u64) {
    session.run(&format!("SELECT {}", calls_on_new_keys(n)));
}

fn calls_on_new_keys(n: u64) -> String {
    format!("count(next_sequence('invoice:' || k)) FROM (SELECT generate_series(1, {n}) k) keys")
}

fn memory(bench: &Bench) {
    // The kernel's count, since PostgreSQL's own leaves out what Rust allocates.
    const KILOBYTES: &str = r"substring(pg_read_file('/proc/self/status'), 'RssAnon:\s*(\d+)')";

    let Some(case) = bench.case("gapless: memory for 100,000 keys in one transaction") else {
        return;
    };
    let (db, n) = (database(), bench.size(100_000));
    case.measure("bytes a key", Target::AtMost(200.0), || {
        let session = db.connect();
        session.run("TRUNCATE serialno.sequence");
        session.run("BEGIN");
        // Read as the statement's last act, before it frees anything.
        let used = |n| session.ints(&format!("SELECT {KILOBYTES}, {}", calls_on_new_keys(n)))[0];
        let before = used(1);
        (used(n) - before) as f64 * 1024.0 / n as f64
    });
}
