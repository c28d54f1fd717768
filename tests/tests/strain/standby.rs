//! The shared flush with a synchronous standby.

use serialno_tests::pg::{Database, Load, Server};
use serialno_tests::{assert_one_to, wait_until};

const CALL: &str = "SELECT next_sequence('k')";
const SYNCHRONOUS: &str = "SELECT sync_state = 'sync' FROM pg_stat_replication";

fn with_standby(settings: &[&str]) -> (Database, Server) {
    let db = Server::start(&[&["fsync = off"], settings].concat()).database();
    db.connect()
        .run("CREATE TABLE orders (n bigint DEFAULT next_sequence('k'))");
    let standby = db.server().standby(&[]);
    (db, standby)
}

fn make_synchronous(db: &Database) {
    let a = db.connect();
    a.run("ALTER SYSTEM SET synchronous_standby_names = standby");
    db.server().restart();
    db.connect().wait_until(SYNCHRONOUS);
}

/// Has a second call wait for `event` while the first waits for the standby.
fn second_caller_waits_for(event: &str, db: &Database, standby: &Server, sql: &str) {
    let (a, b) = (db.connect(), db.connect());
    // A first reading can log hints or pruning, and then the transaction has written more than counters.
    for session in [&a, &b, &a, &b] {
        session.run(sql);
    }
    standby.process().freeze();
    let first = a.start(sql);
    first.wait_event("SyncRep");
    let second = b.start(sql);
    second.wait_event(event);
    standby.process().thaw();
    assert_eq!(first.finish().int() + 1, second.finish().int());
}

#[test]
fn callers_share_the_wait_for_a_standby_unless_they_write_other_rows() {
    let (db, standby) = with_standby(&[]);
    make_synchronous(&db);
    let insert = "INSERT INTO orders DEFAULT VALUES RETURNING n";
    for (sql, event) in [
        (CALL, "SyncRep"),
        (
            &format!("SET synchronous_commit = remote_write; {CALL}"),
            "SyncRep",
        ),
        (
            &format!("SET synchronous_commit = remote_apply; {CALL}"),
            "advisory",
        ),
        (insert, "advisory"),
        (
            &format!("SET serialno.group_commit = on; {insert}"),
            "SyncRep",
        ),
    ] {
        second_caller_waits_for(event, &db, &standby, sql);
    }
}

#[test]
fn no_flush_is_shared_under_citus() {
    let (db, standby) = with_standby(&["citus.version = '13.0'"]);
    make_synchronous(&db);
    second_caller_waits_for("advisory", &db, &standby, CALL);
}

#[test]
fn a_procedure_waits_for_a_standby_that_becomes_synchronous_while_it_runs() {
    let (db, standby) = with_standby(&[]);
    let (a, b) = (db.connect(), db.connect());
    let looping = a.start("DO $$ BEGIN LOOP PERFORM next_sequence('k'); COMMIT; PERFORM pg_sleep(0.001); END LOOP; END $$");
    wait_until("a number", || b.peek("k").is_some());
    b.run("ALTER SYSTEM SET synchronous_standby_names = standby");
    b.run("SELECT pg_reload_conf()");
    b.wait_until(SYNCHRONOUS);
    standby.process().freeze();
    looping.wait_event("SyncRep");
    standby.process().thaw();
    // A cancel that meets the wait for a standby only ends that wait.
    wait_until("the cancel", || {
        looping.cancel();
        looping.is_finished()
    });
    looping.finish().fails("57014");
}

#[test]
fn a_promoted_standby_has_every_acknowledged_row_under_group_commit() {
    let (db, standby) = with_standby(&["serialno.group_commit = on"]);
    make_synchronous(&db);
    let load = Load::of(
        &db,
        ["INSERT INTO orders DEFAULT VALUES RETURNING n"; 4],
        &[],
    );
    load.goes_on();
    standby.kill();
    db.connect()
        .wait_until("SELECT count(*) = 4 FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    db.server().kill();
    let acknowledged = load.finish();
    standby.restart();
    standby.promote();

    let a = db.on(&standby).connect();
    let last = a.next("k") - 1;
    assert!(acknowledged.last() <= Some(&last));
    assert_one_to(last, a.ints("TABLE orders"));
}
