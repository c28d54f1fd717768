//! Logical replication carries counters and definitions.

use crate::operations;
use serialno_tests::pg::{Database, Server, Shop};

/// Subscribes a new database to the shop, changes the shop, and switches over.
fn replicate(publish: impl FnOnce(&Shop)) -> (Shop, Database) {
    let shop = Shop::open(&Server::start(&["wal_level = logical", "fsync = off"]));
    let subscriber = Server::start(&["fsync = off", "wal_retrieve_retry_interval = 50ms"]);
    subscriber
        .connect()
        .run(&format!("CREATE ROLE {} LOGIN", shop.owner));
    let copy = subscriber.empty_database(&format!("OWNER {}", shop.owner));
    copy.psql("postgres", &shop.db.dump("postgres", &["--schema-only"]));
    publish(&shop);
    let (a, b) = (shop.db.connect(), copy.connect());
    b.run(&format!(
        "CREATE SUBSCRIPTION shop CONNECTION '{}' PUBLICATION numbers",
        shop.db.url()
    ));
    b.wait_until("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

    shop.trade(&shop.db);
    for change in [
        "INSERT INTO orders SELECT FROM generate_series(1, 1000)",
        "INSERT INTO waybill SELECT FROM generate_series(1, 1000)",
        "INSERT INTO ticket SELECT FROM generate_series(1, 1000)",
        "BEGIN; INSERT INTO orders DEFAULT VALUES; SAVEPOINT s; INSERT INTO orders DEFAULT VALUES; ROLLBACK TO s; COMMIT",
        "SELECT serialno.define('late', start => 500), next_sequence('late'), next_sequence('gone')",
        "SELECT serialno.define('late', step => 10), serialno.forget('gone'), serialno.skip(7, 'ticket')",
        "SELECT serialno.drop_source('waybill', 'old_waybill', 'number')",
        "SELECT serialno.add_source('waybill', 'old_waybill', 'number')",
        "SELECT next_sequence('last change')",
    ] {
        shop.db.connect_as(&shop.owner).run(change);
    }
    b.wait_until("SELECT serialno.peek('last change') = 1");
    b.run("DROP SUBSCRIPTION shop");
    assert_eq!(Shop::contents(&b), Shop::contents(&a));
    assert_eq!(b.next("late"), 510);
    // Unlike counters, PostgreSQL's own sequences are not replicated.
    b.run("ALTER TABLE invoice ALTER id RESTART 1000");
    (shop, copy)
}

#[test]
fn a_subscriber_to_the_manuals_publication_goes_on_in_every_mode() {
    let (shop, copy) = replicate(|shop| {
        let a = shop.db.connect();
        operations("Logical replication").run_on(&a);
        a.run(
            "ALTER PUBLICATION numbers ADD TABLE orders, invoice, receipt, waybill, ticket, claim",
        );
    });
    copy.connect()
        .refused("SELECT next_sequence('ticket')", "58000", "ticket");
    shop.reconnect_redis(&copy);
    shop.assert_goes_on(&copy);
}

#[test]
fn a_publication_of_all_tables_carries_the_redis_settings_too() {
    let (shop, copy) = replicate(|shop| {
        shop.db
            .connect()
            .run("CREATE PUBLICATION numbers FOR ALL TABLES")
    });
    shop.assert_goes_on(&copy);
}
