//! A connection's memory stays flat however many numbers it takes.
//!
//! `SERIALNO_CALLS=10000000` runs these at full size. Memory is read from `/proc`, which counts what
//! Rust allocates as well as PostgreSQL's memory contexts, and while the work is still under way,
//! since the end of a statement or a transaction would free what had piled up in it.

#![cfg(target_os = "linux")]

use serialno_tests::pg::{Server, Session};
use serialno_tests::redis::{Redis, use_redis};
use std::env;

/// Each shape is measured over this many rounds at least.
const ROUNDS: i64 = 20_000;

/// No allocation is under 16 bytes, so a leak in each round comes to twice this or more.
const ALLOWED_KB: i64 = 150;

const SET_UP: &str = r"
    SET statement_timeout = 0;
    CREATE TABLE document (number text, late text);
    SELECT serialno.attach('document', 'number', 's'),
           serialno.attach('document', 'late', 's', at_commit => true);
    CREATE FUNCTION private_kb() RETURNS bigint LANGUAGE sql
    RETURN substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s*(\d+)')::bigint";

/// One way to spread calls over statements and transactions.
struct Shape {
    name: &'static str,
    /// Its part of `SERIALNO_CALLS`, in rounds for each hundred. A round makes one call or two.
    percent: i64,
    prefetch: i64,
    /// A round in PL/pgSQL. None for a row of one long statement.
    round: Option<&'static str>,
}

const SHAPES: [Shape; 5] = [
    Shape {
        name: "a transaction for each call",
        percent: 5,
        prefetch: 1,
        round: Some("PERFORM next_sequence('s:1'); COMMIT;"),
    },
    Shape {
        name: "savepoints and rollbacks",
        percent: 1,
        prefetch: 100,
        round: Some(
            "BEGIN PERFORM next_number('s', 2); RAISE division_by_zero;
             EXCEPTION WHEN division_by_zero THEN PERFORM next_sequences('s:2', 2); END;
             IF i % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;",
        ),
    },
    Shape {
        name: "attached columns",
        percent: 1,
        prefetch: 100,
        round: Some("INSERT INTO document DEFAULT VALUES; COMMIT;"),
    },
    Shape {
        name: "a statement for each call",
        percent: 21,
        prefetch: 100,
        round: Some("PERFORM next_number('s', 3);"),
    },
    Shape {
        name: "one statement for all calls",
        percent: 70,
        prefetch: 100,
        round: None,
    },
];

/// The connection's private memory after a warm-up, and again `rounds` later. Each `DO` runs
/// `block` rounds.
fn measure(a: &Session, round: Option<&str>, rounds: i64, block: i64) -> [i64; 2] {
    let (warm, last) = (2_000, 2_000 + rounds);
    let note =
        "set_config('memory.sizes', current_setting('memory.sizes') || ' ' || private_kb(), false)";
    a.run("SET memory.sizes = ''; SELECT private_kb()");
    match round {
        None => a.run(&format!(
            "SELECT max({note}) FILTER (WHERE i IN ({warm}, {last}))
             FROM (SELECT generate_series(1, {last}) AS i) AS rounds
             WHERE next_number('s', 4 + i % 2) <> ''"
        )),
        Some(round) => (1..=last).step_by(block as usize).for_each(|first| {
            let end = last.min(first - 1 + block);
            a.run(&format!(
                "DO $$ BEGIN FOR i IN {first}..{end} LOOP
                     {round}
                     IF i IN ({warm}, {last}) THEN PERFORM {note}; END IF;
                 END LOOP; END $$"
            ));
        }),
    }
    let sizes = a.text("SHOW memory.sizes");
    let sizes = sizes.split_whitespace().map(|size| size.parse().unwrap());
    sizes.collect::<Vec<_>>().try_into().unwrap()
}

/// A server for each test: another's open transaction would keep every dead version of the row.
fn connect() -> Session {
    let server = Server::start(&["fsync = off", "synchronous_commit = off", "jit = off"]);
    let a = server.database().connect();
    a.run("SELECT serialno.define('s', format => 'S-{n:6}')");
    a.run(SET_UP);
    a
}

fn assert_flat(a: &Session, mode: &str) {
    let calls: i64 = env::var("SERIALNO_CALLS").map_or(0, |calls| calls.parse().unwrap());
    for Shape {
        name,
        percent,
        prefetch,
        round,
    } in SHAPES
    {
        a.run(&format!(
            "SELECT serialno.define('s', mode => '{mode}', prefetch => {prefetch})"
        ));
        let rounds = ROUNDS.max(calls / 100 * percent);
        // PostgreSQL itself keeps some bytes for each COMMIT until its block ends, and for each
        // update of a transaction's own row until the commit.
        let piles_up = mode == "gapless" || round.is_some_and(|round| round.contains("COMMIT"));
        let block = if piles_up { 1_000 } else { i64::MAX };
        let is_flat = |_| {
            let [before, after] = measure(a, round, rounds, block);
            println!("{mode}, {name}: {before} kB, and {after} kB after {rounds} rounds");
            after - before < ALLOWED_KB
        };
        // The heap can take one measurement to settle. A leak shows in every one.
        assert!((0..3).any(is_flat), "{mode}, {name}: memory keeps growing");
    }
}

#[test]
fn memory_is_flat_in_gapless_mode() {
    assert_flat(&connect(), "gapless");
}

#[test]
fn memory_is_flat_in_concurrent_mode() {
    assert_flat(&connect(), "concurrent");
}

#[test]
fn memory_is_flat_in_redis_mode() {
    let (a, redis) = (connect(), Redis::start());
    a.run(&use_redis(redis.url(), ""));
    assert_flat(&a, "redis");
}

#[test]
fn memory_that_grows_by_one_small_allocation_a_round_is_noticed() {
    let a = connect();
    // Two events of a deferred trigger take about as much as the smallest allocation.
    a.run(
        "CREATE TABLE parent (id int PRIMARY KEY);
         CREATE TABLE child (id int REFERENCES parent INITIALLY DEFERRED)",
    );
    let [before, after] = measure(
        &a,
        Some("INSERT INTO child VALUES (NULL), (NULL);"),
        ROUNDS,
        i64::MAX,
    );
    assert!(after - before >= ALLOWED_KB, "{before} kB, then {after} kB");
}
