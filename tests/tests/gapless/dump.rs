//! Counters and series go on in a copy of their database.

use crate::state;
use serialno_tests::pg::{Database, Server};
use serialno_tests::process::{Scratch, run};

/// A database set up and used by an ordinary owner, and that role.
fn in_use() -> (Database, String) {
    let db = Server::shared().empty_database("");
    let owner = db.owner();
    db.connect_as(&owner).run(
        "CREATE EXTENSION serialno;
         SELECT serialno.define('invoice', start => 100, step => 10, max => 120, cycle => true);
         SELECT serialno.define('unused', start => 7);
         CREATE TABLE orders (n bigint PRIMARY KEY DEFAULT next_sequence('order'));
         INSERT INTO orders SELECT FROM generate_series(1, 3);
         SELECT next_sequences('invoice:号\t\\', 2);
         SELECT next_sequence('');
         INSERT INTO serialno.sequence VALUES ('odd', -5, 2)",
    );
    (db, owner)
}

fn empty(owner: &str) -> Database {
    Server::shared().empty_database(&format!("OWNER {owner}"))
}

fn assert_goes_on(original: &Database, copy: &Database, owner: &str) {
    let s = copy.connect_as(owner);
    assert_eq!(state(&s), state(&original.connect()));
    assert_eq!(s.int("INSERT INTO orders DEFAULT VALUES RETURNING n"), 4);
    assert_eq!(crate::take(&s, "invoice:号\t\\", 2), [120, 100]);
    assert_eq!(["unused", "", "odd"].map(|key| s.next(key)), [7, 2, -3]);
    s.run("SELECT serialno.define('unused', max => 10)");
}

#[test]
fn a_superuser_can_dump_and_restore() {
    let (db, owner) = in_use();
    let copy = empty(&owner);
    copy.psql("postgres", &db.dump("postgres", &[]));
    assert_goes_on(&db, &copy, &owner);
}

#[test]
fn an_ordinary_owner_can_dump_and_restore() {
    let (db, owner) = in_use();
    for options in [
        &[][..],
        &["--inserts"],
        &["--column-inserts", "--on-conflict-do-nothing"],
    ] {
        let copy = empty(&owner);
        copy.psql(&owner, &db.dump(&owner, options));
        assert_goes_on(&db, &copy, &owner);
    }
}

#[test]
fn an_ordinary_owner_can_restore_in_parallel_or_in_one_transaction() {
    let (db, owner) = in_use();
    let directory = Scratch::new("dump");
    let file = directory.join("dump");
    db.dump(
        &owner,
        &["--format=custom", "--file", file.to_str().unwrap()],
    );
    for option in ["--jobs=3", "--single-transaction"] {
        let copy = empty(&owner);
        let options = [
            "--exit-on-error",
            option,
            "-U",
            &owner,
            "--dbname",
            copy.name(),
        ];
        run(copy.command("pg_restore").args(options).arg(&file));
        assert_goes_on(&db, &copy, &owner);
    }
}

#[test]
fn grants_survive_a_dump_and_a_restore() {
    let (db, owner) = in_use();
    let (user, admin) = (db.role("user"), db.role("admin"));
    let grant = format!("SELECT serialno.grant_usage('{user}'), serialno.grant_admin('{admin}')");
    db.connect_as(&owner).run(&grant);
    for restorer in ["postgres", &owner] {
        let copy = empty(&owner);
        copy.psql(restorer, &db.dump(&owner, &[]));
        assert_eq!(
            copy.connect_as(&user).next("order"),
            4,
            "restored by {restorer}"
        );
        copy.connect_as(&admin).run("SELECT serialno.define('new')");
    }
}

#[test]
fn an_admin_can_read_all_that_a_dump_needs() {
    let (db, owner) = in_use();
    let admin = db.role("admin");
    let grant =
        format!("SELECT serialno.grant_admin('{admin}'); GRANT SELECT ON orders TO {admin}");
    db.connect_as(&owner).run(&grant);
    let copy = empty(&owner);
    copy.psql("postgres", &db.dump(&admin, &[]));
    assert_goes_on(&db, &copy, &owner);
}

#[test]
fn a_database_made_from_a_template_goes_on() {
    let (db, owner) = in_use();
    let copy = Server::shared().empty_database(&format!("TEMPLATE {} OWNER {owner}", db.name()));
    assert_goes_on(&db, &copy, &owner);
}
