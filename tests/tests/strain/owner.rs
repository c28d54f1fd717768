//! What the manual tells a database's owner to do needs no superuser.

use serialno_tests::manual::Page;
use serialno_tests::pg;

#[test]
fn the_owner_can_force_a_drop_while_the_worker_runs() {
    // An owner may not end autovacuum's processes either.
    let db = pg::Server::start(&["autovacuum = off"]).database();
    let owner = db.owner();
    db.connect().run("SELECT next_serial('FRS', 202701)");
    let elsewhere = db.server().connect();
    elsewhere.wait_until(&format!(
        "SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = '{}' AND backend_type = 'client backend'",
        db.name()
    ));
    elsewhere.run(&format!("SET ROLE {owner}"));
    elsewhere.run(&format!("DROP DATABASE {} WITH (FORCE)", db.name()));
}

#[test]
fn the_owner_can_make_group_commit_the_default() {
    let db = pg::Server::shared().empty_database("");
    let owner = db.owner();
    db.connect_as(&owner).run("CREATE EXTENSION serialno");
    let page = Page::read("docs/operations.md").section("PgBouncer");
    page.replace("shop", db.name())
        .run_on(&db.connect_as(&owner));
    assert_eq!(
        db.connect_as(&owner).text("SHOW serialno.group_commit"),
        "on"
    );
}
