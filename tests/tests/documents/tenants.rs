//! The settings of scopes: rights, types of scope, locks in bulk, and replication.

use serialno_tests::manual::Page;
use serialno_tests::pg::Server;

use crate::database;

const DEFINE: &str = "SELECT serialno.define('s', format => '{prefix}/{FY}/{n}', reset => 'yearly',
                                             configurable => true, prefix => 'INV');";

fn take(scope: &str) -> String {
    format!("SELECT next_number('s', {scope}, '2027-01-02')")
}

#[test]
fn usage_is_enough_and_gives_no_way_around_the_rules() {
    let (db, a) = database(DEFINE);
    let (user, stranger) = (db.role("user"), db.role("stranger"));
    a.run(&format!(
        "SELECT serialno.grant_usage('{user}'); GRANT USAGE ON SCHEMA serialno TO {stranger}"
    ));
    let (user, stranger) = (db.connect_as(&user), db.connect_as(&stranger));
    for call in [
        "SELECT serialno.configure('s', 7, prefix => 'A', next => 5)",
        "SELECT serialno.preview('s', 7)",
        "SELECT * FROM serialno.settings",
    ] {
        stranger.fails(call, "42501");
        user.run(call);
    }
    user.fails("UPDATE serialno.scope_setting SET year_starts = 4", "42501");
    user.fails(
        "BEGIN READ ONLY; SELECT serialno.configure('s', 7, prefix => 'B')",
        "25006",
    );
}

#[test]
fn a_scope_of_any_type_counts_as_its_text() {
    let (_db, a) = database(DEFINE);
    let uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    a.run(&format!(
        "SELECT serialno.configure('s', 7.0, 'A'), serialno.configure('s', '{uuid}'::uuid, 'B')"
    ));
    assert_eq!(a.text(&take("'7'")), "A/2027/1");
    assert_eq!(a.text(&take(&format!("'{uuid}'"))), "B/2027/1");
    a.refused(
        "SELECT serialno.configure('s', current_date, 'A')",
        "22023",
        "a scope is text",
    );
}

#[test]
fn a_statement_sees_its_own_changes() {
    let (_db, a) = database(DEFINE);
    let calls = "SELECT serialno.configure('s', 7, prefix), next_number('s', 7, '2027-01-02') FROM unnest('{A,B}'::text[]) prefix";
    assert_eq!(a.texts(calls), ["", "A/2027/1", "", "B/2027/2"]);
}

#[test]
fn many_scopes_in_one_transaction_take_few_locks_and_keep_their_years() {
    const LOCKS: &str = "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()";
    let (db, a) = database(DEFINE);
    let b = db.connect();
    a.run(
        "BEGIN; SELECT serialno.configure('s', t, year_starts => 4) FROM generate_series(1, 500) t",
    );
    assert!(a.int(LOCKS) < 64);
    let first = b.start_blocked(&take("500"));
    a.run("COMMIT");
    assert_eq!(first.finish().text(), "INV/2026/1");

    a.run(&format!(
        "BEGIN; {} FROM generate_series(501, 1000) t",
        take("t")
    ));
    assert!(a.int(LOCKS) < 64);
    let change = b.start_blocked("SELECT serialno.configure('s', 1000, year_starts => 4)");
    a.run("COMMIT");
    change.finish().refused("22023", "cannot change");
}

#[test]
fn settings_go_with_their_series() {
    let (_db, a) = database(DEFINE);
    a.run(&format!(
        "SELECT serialno.configure('s', 7, 'A'); SELECT serialno.drop_series('s'); {DEFINE}"
    ));
    assert_eq!(a.text(&take("7")), "INV/2027/1");
}

#[test]
fn forget_says_whether_there_was_a_counter() {
    let (_db, a) = database("SELECT next_sequence('k')");
    assert_eq!(
        [(); 2].map(|()| a.bool("SELECT serialno.forget('k')")),
        [true, false]
    );
}

#[test]
fn a_subscriber_follows_the_settings() {
    let publisher = Server::start(&["wal_level = logical", "fsync = off"]).database();
    let subscriber =
        Server::start(&["fsync = off", "wal_retrieve_retry_interval = 50ms"]).database();
    let (a, b) = (publisher.connect(), subscriber.connect());
    a.run(&format!(
        "{DEFINE} SELECT serialno.configure('s', 7, 'A', year_starts => 4)"
    ));
    Page::read("docs/operations.md")
        .section("Logical replication")
        .run_on(&a);
    b.run(&format!(
        "CREATE SUBSCRIPTION s CONNECTION '{}' PUBLICATION numbers",
        publisher.url()
    ));
    b.wait_until("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
    let preview = "serialno.preview('s', 7, '2027-01-02')";
    assert_eq!(b.text(&format!("SELECT {preview}")), "A/2026/1");
    a.run("SELECT serialno.configure('s', 7, 'B')");
    b.wait_until(&format!("SELECT {preview} = 'B/2026/1'"));
    b.run("DROP SUBSCRIPTION s");
}
