//! Connections to one database share its stocks, and no other database does.

use serialno_tests::pg::Server;
use std::fs::File;
use std::time::SystemTime;

const DEFINE: &str = "SELECT serialno.define('s', mode => 'concurrent')";

#[test]
fn connections_agree_after_the_databases_files_or_settings_change() {
    let db = Server::start(&["fsync = off"]).database();
    let old = db.connect();
    old.run(DEFINE);
    assert_eq!(old.next("s"), 1);

    let file = old.text("SELECT 'base/' || oid || '/PG_VERSION' FROM pg_database WHERE datname = current_database()");
    let file = File::open(db.server().data_directory().join(file)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!([db.connect().next("s"), old.next("s")], [2, 3]);

    old.run(&format!("ALTER DATABASE {} CONNECTION LIMIT 50", db.name()));
    db.connect().run("SELECT serialno.advance('s', 500)");
    assert_eq!(
        [old.next("s"), db.connect().next("s"), old.next("s")],
        [501, 502, 503]
    );
}

#[test]
#[cfg_attr(not(has_postgres_15), ignore = "skipped: needs PostgreSQL 15")]
fn a_database_with_a_predecessors_oid_and_file_times_has_none_of_its_stocks() {
    let server = Server::start(&["fsync = off"]);
    let template = server.database();
    template.connect().run(DEFINE);
    for _ in 0..2 {
        let db = server.empty_database(&format!("TEMPLATE {} OID 900000", template.name()));
        let file = File::open(server.data_directory().join("base/900000/PG_VERSION")).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(db.connect().next("s"), 1);
        let drop = format!("DROP DATABASE {} WITH (FORCE)", db.name());
        server.connect().run(&drop);
    }
}

#[test]
fn an_index_that_only_summarizes_is_refused_too() {
    let a = Server::shared().database().connect();
    a.next("k");
    a.run("CREATE INDEX ON serialno.sequence USING brin (current_no)");
    a.refused("SELECT next_sequence('k')", "22023", "index");
}
