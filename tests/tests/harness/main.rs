//! The harness keeps its own promises.

use serialno_tests::pg::{Server, Tree};
use serialno_tests::{golden, wait_until};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, io};

static PLAIN: LazyLock<Tree> =
    LazyLock::new(|| Tree::copy(env::var_os("PG_CONFIG").unwrap_or("pg_config".into())));

#[test]
fn a_killed_server_comes_back_with_its_data_and_feeds_a_standby() {
    let server = Server::start_from(&PLAIN, &[]);
    let db = server.empty_database("");
    db.connect().run("CREATE TABLE t AS SELECT 7 AS n");
    server.kill();
    server.restart();
    assert!(server.log().contains("not properly shut down"));

    let standby = server.standby(&[]);
    db.psql("postgres", "INSERT INTO t VALUES (8)");
    standby.catch_up_with(&server);
    server.kill();
    standby.promote();
    assert_eq!(db.on(&standby).connect().ints("TABLE t"), [7, 8]);
}

#[test]
fn connections_can_be_stepped() {
    let db = Server::start_from(&PLAIN, &[]).empty_database("");
    let (a, b) = (db.connect(), db.connect());
    a.run("CREATE TABLE t AS SELECT 1 AS n");
    a.run("BEGIN; UPDATE t SET n = 2");
    let waiter = b.start_blocked("UPDATE t SET n = n + 1 RETURNING n");
    a.run("COMMIT");
    assert_eq!(waiter.finish().int(), 3);
}

#[test]
fn a_killed_test_binary_leaves_no_server_and_no_files() {
    const VICTIM: &str = "SERIALNO_HARNESS_VICTIM";
    if env::var_os(VICTIM).is_some() {
        let server = Server::start_from(&PLAIN, &[]);
        server.process().freeze();
        eprintln!("{} {}", server.port(), server.data_directory().display());
        io::stdin().lines().next();
        return;
    }

    let mut victim = Command::new(env::current_exe().unwrap())
        .args(["--nocapture", "a_killed_test_binary"])
        .env(VICTIM, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(victim.stderr.take().unwrap()).lines();
    let line = lines.next().unwrap().unwrap();
    let (port, data) = line.split_once(' ').unwrap();
    let port_is_free = || TcpListener::bind(format!("127.0.0.1:{port}")).is_ok();
    assert!(Path::new(data).exists() && !port_is_free());

    victim.kill().unwrap();
    victim.wait().unwrap();
    wait_until("the files to go", || !Path::new(data).exists());
    wait_until("the server to go", port_is_free);
}

#[test]
fn the_golden_tables_load_whole() {
    assert_eq!(golden::procedure().len(), 19);
    assert_eq!(golden::redis_pool().len(), 11);
}
