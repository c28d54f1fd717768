//! Traffic unlike the usual benchmark's: odd keys, many keys, many clients, careless clients.

use crate::case::{Bench, per_second};
use crate::pg::{database, database_with, throughput, throughput_with};
use crate::report::Target;
use serialno_tests::pg::Database;
use serialno_tests::redis::{Redis, use_redis};

struct Traffic {
    name: &'static str,
    clients: usize,
    /// The key, as SQL in a pgbench script where `:k` is random.
    key: &'static str,
    /// How many values `:k` takes.
    keys: u64,
    options: &'static [&'static str],
}

const USUAL: Traffic = Traffic {
    name: "",
    clients: 16,
    key: "'s:' || :k::text",
    keys: 1,
    options: &[],
};

const TRAFFIC: [Traffic; 6] = [
    Traffic {
        name: "keys of 191 Chinese characters",
        key: "rpad('s:' || :k::text, 191, '号')",
        keys: 100,
        ..USUAL
    },
    Traffic {
        name: "1 million keys",
        keys: 1_000_000,
        ..USUAL
    },
    Traffic {
        name: "10,000 series",
        key: "'s' || :k::text",
        keys: 10_000,
        ..USUAL
    },
    Traffic {
        name: "256 clients",
        clients: 256,
        ..USUAL
    },
    Traffic {
        name: "unprepared statements",
        options: &["--protocol=simple"],
        ..USUAL
    },
    Traffic {
        name: "a connection for each call",
        options: &["--connect", "--protocol=simple"],
        ..USUAL
    },
];

pub fn run(bench: &Bench) {
    for traffic in &TRAFFIC {
        for mode in ["gapless", "concurrent", "redis"] {
            compare(bench, traffic, mode);
        }
    }
    other_queries(bench);
}

fn compare(bench: &Bench, traffic: &Traffic, mode: &str) {
    let Some(case) = bench.case(&format!("unusual: {}, {mode}", traffic.name)) else {
        return;
    };
    let (db, redis) = (database_with(&["max_connections = 300"]), Redis::start());
    db.connect().run(&use_redis(redis.url(), ""));
    let keys = fill(bench, &db, traffic, mode);
    let rate = |function| {
        let script = format!(
            "\\set k random(1, {keys})\nSELECT {function}({})",
            traffic.key
        );
        throughput_with(bench, &db, traffic.clients, &script, traffic.options)
    };
    case.compare(
        "calls/s",
        match (traffic.keys, mode) {
            (1_000_000, "redis") => Target::AtLeast(1.0),
            _ => Target::None,
        },
        || rate("next_sequence"),
        "PL/pgSQL upsert",
        || rate("upsert"),
    );
}

/// Defines the series and gives both sides their rows. Returns how many keys there are.
fn fill(bench: &Bench, db: &Database, traffic: &Traffic, mode: &str) -> u64 {
    let (keys, key) = (bench.size(traffic.keys), traffic.key.replace(":k::", "k::"));
    db.connect().run(&format!(
        "INSERT INTO plain_sequence SELECT {key}, 1, 1 FROM generate_series(1, {keys}) k;
         SELECT serialno.define(name, mode => '{mode}')
         FROM (SELECT DISTINCT split_part(key, ':', 1) AS name FROM plain_sequence) series;
         INSERT INTO serialno.sequence TABLE plain_sequence"
    ));
    keys
}

fn other_queries(bench: &Bench) {
    if let Some(case) = bench.case("unusual: SELECT 1 with the library loaded") {
        let (plain, loaded) = (database(), database());
        let preload = format!(
            "ALTER DATABASE {} SET session_preload_libraries = serialno",
            loaded.name()
        );
        loaded.connect().run(&preload);
        let rate = |db| throughput(bench, db, 16, "SELECT 1");
        case.compare(
            "queries/s",
            Target::AtLeast(0.95),
            || rate(&loaded),
            "without it",
            || rate(&plain),
        );
    }
    // No round trip hides the hooks' cost here.
    if let Some(case) = bench.case("unusual: PL/pgSQL queries with the library loaded") {
        let (db, n) = (database(), bench.size(1_000_000));
        let rate = |first: &str| {
            let session = db.connect();
            session.run(first);
            let sql = format!("DO $$ BEGIN FOR i IN 1..{n} LOOP PERFORM 1; END LOOP; END $$");
            per_second(n, || session.run(&sql))
        };
        let (ours, theirs) = (
            || rate("SELECT next_sequence('k')"),
            || rate("SELECT upsert('k')"),
        );
        case.compare(
            "queries/s",
            Target::AtLeast(0.95),
            ours,
            "without it",
            theirs,
        );
    }
}
