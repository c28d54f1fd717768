//! Sources and attachments through dumps, copies and upgrades of their database.

use std::fs;
use std::path::Path;

use serialno_tests::pg::{Database, Server, Session};
use serialno_tests::process::{Scratch, output_with_input, run};

use serialno_tests::repository;

use crate::INVOICE;

/// The dropped column gives the others new numbers in a restore. One old row has no number.
const BOOKS: &str = "
    CREATE TYPE state AS ENUM ('draft', 'posted');
    CREATE TABLE invoice (gone int, id int, number text, tenant int, issued date DEFAULT '2027-01-02', status state DEFAULT 'posted')
        PARTITION BY LIST (tenant);
    CREATE TABLE one PARTITION OF invoice FOR VALUES IN (1); CREATE TABLE rest PARTITION OF invoice DEFAULT;
    ALTER TABLE invoice DROP gone;
    CREATE TABLE old AS SELECT 'INV-2027-0041' AS code, 2 AS tenant;
    INSERT INTO invoice (id, tenant) VALUES (1, 1);
    SELECT serialno.attach('invoice', 'number', 'invoice', 'tenant', 'issued', $$status = 'posted'$$, at_commit => true);
    SELECT serialno.add_source('invoice', 'old', 'code', 'tenant');
    INSERT INTO invoice (id, tenant, status) VALUES (2, 1, 'posted'), (3, 1, 'draft');";

const ROLE: &str = "SELECT role FROM serialno.sources WHERE NOT attached";

/// A database that its ordinary owner has set up, and that owner.
fn books(server: &Server) -> (Database, String) {
    let db = server.empty_database("");
    let owner = db.owner();
    let a = db.connect_as(&owner);
    a.run(&format!("CREATE EXTENSION serialno; {INVOICE} {BOOKS}"));
    a.run("ALTER TABLE invoice RENAME status TO state; ALTER TABLE old RENAME TO archive");
    (db, owner)
}

/// Has a role that may only read the archive add it as a source.
fn add_source_as(db: &Database, reader: &str) {
    db.connect().run(&format!(
        "SELECT serialno.grant_admin('{reader}'); GRANT SELECT ON archive TO {reader};
         SET ROLE {reader}; SELECT serialno.add_source('invoice', 'archive', 'code', 'tenant')"
    ));
}

fn empty_database_of(owner: &str) -> Database {
    let db = Server::shared().empty_database("");
    db.connect()
        .run(&format!("ALTER DATABASE {} OWNER TO {owner}", db.name()));
    db
}

#[track_caller]
fn assert_goes_on(a: &Session) {
    a.run("UPDATE invoice SET state = 'posted' WHERE id = 3; INSERT INTO invoice (id, tenant) VALUES (4, 2)");
    let numbers = a.texts("SELECT coalesce(number, 'none') FROM invoice ORDER BY id");
    assert_eq!(
        numbers,
        ["none", "INV-2027-0001", "INV-2027-0002", "INV-2027-0042"]
    );
}

#[test]
fn an_ordinary_owner_dumps_and_restores_everything() {
    let (db, owner) = books(Server::shared());
    for options in [&[][..], &["--inserts"]] {
        let copy = empty_database_of(&owner);
        copy.psql(&owner, &db.dump(&owner, options));
        assert_goes_on(&copy.connect_as(&owner));
    }
}

#[test]
fn a_parallel_restore_draws_no_number() {
    let (db, owner) = books(Server::shared());
    let (copy, directory) = (empty_database_of(&owner), Scratch::new("dump"));
    let file = directory.join("dump");
    run(db
        .command("pg_dump")
        .args(["-U", &owner, "-Fc", "-f"])
        .arg(&file));
    run(copy
        .command("pg_restore")
        .args(["-U", &owner, "-j4", "-d", copy.name()])
        .arg(&file));
    assert_goes_on(&copy.connect_as(&owner));
}

#[test]
fn rows_restored_after_their_triggers_draw_no_number() {
    let (db, owner) = books(Server::shared());
    let copy = empty_database_of(&owner);
    copy.psql(&owner, &db.dump(&owner, &["--schema-only"]));
    copy.psql(&owner, &db.dump(&owner, &["--data-only"]));
    assert_goes_on(&copy.connect_as(&owner));
}

#[test]
fn a_schema_without_its_series_refuses_rows_until_it_is_attached_again() {
    let (db, owner) = books(Server::shared());
    let copy = empty_database_of(&owner);
    copy.psql(&owner, &db.dump(&owner, &["--schema-only"]));
    let a = copy.connect_as(&owner);
    let insert = "INSERT INTO invoice (tenant) VALUES (1) RETURNING number";
    a.refused(insert, "22023", "belong to no series");
    a.run(&format!(
        "{INVOICE} SELECT serialno.attach('invoice', 'number', 'invoice', 'tenant', 'issued')"
    ));
    assert_eq!(a.text(insert), "INV-2027-0001");
}

#[test]
fn a_renamed_role_is_restored_as_itself() {
    let (db, _) = books(Server::shared());
    let (reader, a) = (db.role("reader"), db.connect());
    add_source_as(&db, &reader);
    a.run(&format!("ALTER ROLE {reader} RENAME TO \"{reader} 2\""));
    let (copy, superuser) = (
        Server::shared().empty_database(""),
        a.text("SELECT current_user"),
    );
    copy.psql(&superuser, &db.dump(&superuser, &[]));
    assert_eq!(copy.connect().text(ROLE), format!("\"{reader} 2\""));
    assert_goes_on(&copy.connect());
    drop(copy);

    a.run(&format!(
        "DROP OWNED BY \"{reader} 2\"; DROP ROLE \"{reader} 2\""
    ));
    let copy = Server::shared().empty_database("");
    copy.psql(&superuser, &db.dump(&superuser, &[]));
    copy.connect().refused(
        "SELECT next_number('invoice', 5)",
        "22023",
        "has been dropped",
    );
}

#[test]
fn a_restored_source_has_no_more_rights_than_the_role_that_restored_it() {
    let (db, owner) = books(Server::shared());
    let (reader, stranger) = (db.role("reader"), db.role("stranger"));
    add_source_as(&db, &reader);
    let dump = db.dump(&owner, &["--no-owner", "--no-privileges"]);
    for named in [&reader, "nobody_here"] {
        let copy = empty_database_of(&stranger);
        copy.psql(&stranger, &dump.replace(&reader, named));
        assert_eq!(copy.connect().text(ROLE), stranger);
        assert_goes_on(&copy.connect_as(&stranger));
    }
}

#[test]
fn a_restore_cannot_attach_or_read_another_roles_table() {
    let (db, owner) = books(Server::shared());
    let (a, rows) = (
        db.connect(),
        db.dump(
            &owner,
            &["--data-only", "--inserts", "-t", "serialno.source"],
        ),
    );
    a.run("DELETE FROM serialno.source; ALTER TABLE invoice OWNER TO current_user; ALTER TABLE archive OWNER TO current_user");
    let restored = output_with_input(db.command("psql").args(["-U", &owner]), rows);
    assert!(String::from_utf8_lossy(&restored.stderr).contains("must be owner of public.invoice"));
    assert_eq!(a.text("SELECT role FROM serialno.sources"), owner);
    a.refused(
        "SELECT next_number('invoice', 3)",
        "42501",
        "public.archive",
    );
}

#[test]
fn a_dump_without_one_source_table_keeps_the_others() {
    let (db, owner) = books(Server::shared());
    let copy = empty_database_of(&owner);
    copy.psql(&owner, &db.dump(&owner, &["--exclude-table=archive"]));
    assert_eq!(
        copy.connect().texts("SELECT tbl FROM serialno.sources"),
        ["invoice"]
    );
}

#[test]
fn a_database_made_from_a_template_goes_on() {
    let (db, owner) = books(Server::shared());
    let copy = Server::shared().empty_database(&format!("TEMPLATE {}", db.name()));
    assert_goes_on(&copy.connect_as(&owner));
}

#[test]
fn an_upgraded_server_goes_on() {
    let (old, new) = (Server::start(&[]), Server::start(&[]));
    let (db, owner) = books(&old);
    let no_sync = (old.version() >= 15).then_some("--no-sync");
    old.stop();
    new.stop();
    let directory = Scratch::new("upgrade");
    let mut upgrade = new.command("pg_upgrade");
    let programs = Path::new(upgrade.get_program())
        .parent()
        .unwrap()
        .to_owned();
    let ports = [old.port(), new.port()].map(|port| port.to_string());
    upgrade
        .args(no_sync)
        .current_dir(directory.path())
        .env_remove("PGHOST");
    upgrade
        .args(["-p", &ports[0], "-P", &ports[1], "-b"])
        .arg(programs);
    run(upgrade
        .arg("-d")
        .arg(old.data_directory())
        .arg("-D")
        .arg(new.data_directory()));
    new.restart();
    assert_goes_on(&db.on(&new).connect_as(&owner));
}

#[test]
fn sources_are_copied_in_binary_by_name() {
    let (db, _) = books(Server::shared());
    add_source_as(&db, &db.role("reader"));
    let (a, directory) = (db.connect(), Scratch::new("binary"));
    let (file, all) = (
        directory.join("source"),
        "SELECT s::text FROM serialno.source s ORDER BY 1",
    );
    let before = a.texts(all);
    a.run(&format!(
        "COPY serialno.source TO '{0}' (FORMAT binary); ALTER TABLE archive RENAME TO gone; CREATE TABLE archive (LIKE gone);
         DELETE FROM serialno.source; COPY serialno.source FROM '{0}' (FORMAT binary)",
        file.display()
    ));
    assert_eq!(a.texts(all), before);
}

#[test]
fn data_that_follows_its_attachment_is_loaded_under_the_setting_and_refused_without() {
    let db = Server::shared().database();
    let a = db.connect();
    let superuser = a.text("SELECT current_user");
    // A dump has the schema `serialno` before this one.
    a.run("CREATE SCHEMA tenant; CREATE TABLE tenant.doc (id int, n int); INSERT INTO tenant.doc VALUES (1, 7), (2, NULL);
           SELECT serialno.define('s'), serialno.attach('tenant.doc', 'n', 's', own_numbers => 'refuse')");
    for options in [&["--data-only"][..], &["--data-only", "--inserts"]] {
        let (data, copies) = (
            db.dump(&superuser, options),
            [(); 2].map(|()| Server::shared().empty_database("")),
        );
        (copies.iter())
            .for_each(|copy| drop(copy.psql(&superuser, &db.dump(&superuser, &["--schema-only"]))));
        let refused = output_with_input(&mut copies[0].psql_command(&superuser), data.clone());
        assert!(String::from_utf8_lossy(&refused.stderr).contains("SET serialno.restoring = on"));

        copies[1].psql(&superuser, &format!("SET serialno.restoring = on;\n{data}"));
        let b = copies[1].connect();
        b.run("INSERT INTO tenant.doc VALUES (3)");
        assert_eq!(
            b.ints("SELECT coalesce(n, 0) FROM tenant.doc ORDER BY id"),
            [7, 0, 8]
        );
    }
}

#[test]
fn a_tables_rows_from_pg_restore_stay_as_they_were_and_the_counter_follows() {
    let (db, owner) = books(Server::shared());
    let (a, directory) = (db.connect(), Scratch::new("dump"));
    run(db
        .command("pg_dump")
        .args(["-U", &owner, "-Fc", "-t", "one", "-f"])
        .arg(directory.join("dump")));
    a.run("DELETE FROM invoice; SELECT serialno.rewind('invoice:1:2027')");
    run(db
        .command("pg_restore")
        .args(["-U", &owner, "--data-only", "-d", db.name()])
        .arg(directory.join("dump")));
    assert_goes_on(&a);
}

#[test]
fn rights_that_an_upgrade_passes_on_reach_a_dump() {
    let db = Server::shared().empty_database("");
    let (a, admin) = (db.connect(), db.role("admin"));
    let directory = a.text("SELECT setting || '/extension' FROM pg_config WHERE name = 'SHAREDIR'");
    let script = "serialno--0.1.0.sql";
    fs::copy(
        repository().join("sql/released").join(script),
        Path::new(&directory).join(script),
    )
    .unwrap();
    a.run(&format!(
        "CREATE EXTENSION serialno VERSION '0.1.0'; SELECT serialno.grant_admin('{admin}'); ALTER EXTENSION serialno UPDATE"
    ));
    let (copy, superuser) = (
        Server::shared().empty_database(""),
        a.text("SELECT current_user"),
    );
    copy.psql(&superuser, &db.dump(&superuser, &[]));
    copy.connect_as(&admin).run(
        "SELECT serialno.define('s', configurable => true), next_sequence('s'), serialno.void('s', 1, 1, 'a test');
         TABLE serialno.voided",
    );
}
