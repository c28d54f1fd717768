//! The examples of the page on operations that need no second server.

use crate::operations;
use serialno_tests::pg::{Server, Shop};

#[test]
fn the_examples_of_installing_and_granting_work() {
    let db = Server::start(&[]).empty_database("");
    db.connect()
        .run("CREATE ROLE app LOGIN; CREATE ROLE deploy LOGIN");
    let owner = db.connect_as(&db.owner());
    operations("Installing").run_on(&owner);
    operations("Rights").run_on(&owner);
    assert_eq!(db.connect_as("app").next("order"), 1);
    db.connect_as("deploy")
        .run("SELECT serialno.define('invoice')");
}

#[test]
fn the_example_of_a_backup_and_a_restore_works() {
    let shop = Shop::open(&Server::start(&[]));
    let copy = shop
        .db
        .server()
        .empty_database(&format!("OWNER {}", shop.owner));
    let page = operations("Backup and restore")
        .replace("--dbname=shop", &format!("--dbname={}", shop.db.name()))
        .replace("--dbname=restored", &format!("--dbname={}", copy.name()))
        .replace("redis://cache.example.com", shop.redis.url());
    page.run_in_shell(&shop.db, &shop.owner);
    page.run_on(&copy.connect());
    shop.assert_goes_on(&copy);
}

#[test]
fn the_examples_of_monitoring_find_what_they_look_for() {
    let shop = Shop::open(Server::shared());
    let owner = shop.db.connect_as(&shop.owner);
    owner.run("SELECT serialno.backfill('invoice', 'number', 'id')");
    let page = operations("Monitoring");
    page.run_in_shell(&shop.db, &shop.owner);
    let [near_the_end, waiting] = &page.statements("sql")[..] else {
        panic!("the section has other examples now");
    };

    let [a, b, observer] = [(); 3].map(|()| shop.db.connect());
    assert!(observer.rows(&near_the_end.sql).is_empty());
    a.run("SELECT serialno.advance('order', 999000)");
    assert_eq!(
        observer.text(&format!(
            "SELECT key FROM ({}) t",
            near_the_end.sql.trim_end().trim_end_matches(';')
        )),
        "order"
    );

    a.run("BEGIN; SELECT next_sequence('order')");
    let call = b.start_blocked("SELECT next_sequence('order')");
    let rows = observer.rows(&waiting.sql);
    assert_eq!(rows.len(), 1);
    assert_eq!(
        rows[0][..2],
        [b.pid().to_string(), format!("{{{}}}", a.pid())]
    );
    a.run("COMMIT");
    call.finish().int();
}
