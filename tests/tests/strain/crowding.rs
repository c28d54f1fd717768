//! Many databases take turns with a few workers.

use serialno_tests::pg::Server;
use serialno_tests::{assert_one_to, at_once, wait_until};

const WORKERS: &str =
    "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'serialno worker'";

#[test]
fn fifty_busy_databases_repeat_nothing_and_never_wait_for_each_other() {
    let server = Server::start(&["fsync = off", "max_connections = 120"]);
    let template = server.database();
    template
        .connect()
        .run("SELECT serialno.define('s', mode => 'concurrent')");
    let copy = format!("TEMPLATE {}", template.name());
    let databases: Vec<_> = (0..50).map(|_| server.empty_database(&copy)).collect();
    let clients = databases
        .iter()
        .flat_map(|db| [(db.connect(), ["a", "b"]), (db.connect(), ["b", "a"])]);
    let taken = at_once(clients, |_, (session, [first, second])| {
        let mut numbers = Vec::new();
        for end in ["COMMIT", "ROLLBACK"].repeat(10) {
            session.run("BEGIN");
            for key in [first, second] {
                let batch = session.ints(&format!("SELECT next_sequences('s:{key}', 5)"));
                numbers.extend(batch.into_iter().filter(|_| key == "a"));
            }
            assert!(session.bool("SELECT pg_current_xact_id_if_assigned() IS NULL"));
            session.run(end);
        }
        numbers
    });
    for of_database in taken.chunks(2) {
        assert_one_to(200, of_database.concat());
    }
}

#[test]
fn parallel_queries_get_workers_beside_busy_databases() {
    let server = Server::start(&["fsync = off"]);
    let databases: Vec<_> = (0..10).map(|_| server.database().connect()).collect();
    let a = &databases[0];
    a.run(
        "CREATE TABLE big AS SELECT generate_series(1, 10000) n;
         SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0",
    );
    // A worker that has made way takes a moment to exit.
    wait_until("at most four workers", || {
        for session in &databases {
            session.run("SELECT next_serial(gen_random_uuid(), 202701)");
        }
        (1..=4).contains(&a.int(WORKERS))
    });
    let plan = a
        .texts("EXPLAIN (ANALYZE) SELECT count(*) FROM big")
        .concat();
    assert!(plan.contains("Workers Launched: 2"), "{plan}");
}
