//! Going on from the dumps that 0.1.0 made.

use crate::books::{Books, OWNER};
use serialno_tests::on_every_edition;
use serialno_tests::pg::Server;
use serialno_tests::process::{Scratch, run};
use serialno_tests::repository;
use serialno_tests::site::Edition;
use std::fs;
use std::path::PathBuf;
use std::sync::Once;

fn stored(name: &str) -> PathBuf {
    repository().join("tests/tests/upgrade/0.1.0").join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(stored(name)).expect(name)
}

/// The books on PostgreSQL, as `restore` brings them back.
fn restored(restore: impl FnOnce(&Books)) -> Books {
    let books = Books::on_postgres(Server::shared());
    restore(&books);
    books.connect_services();
    books.assert_whole();
    books
}

/// Runs `pg_restore` on the custom dump once with each of `options`.
fn pg_restore(books: &Books, options: &[&str]) {
    let directory = Scratch::new("dump");
    let file = directory.write("dump", fs::read(stored("postgres.dump")).unwrap());
    let (db, _) = books.site.postgres_database();
    for option in options {
        run(db
            .command("pg_restore")
            .args(["--exit-on-error", "-U", OWNER, "-d", db.name(), option])
            .arg(&file));
    }
}

fn assert_migrates(books: &Books) {
    books.migrate_under(books.traffic(9));
    books.assert_new_rules();
    books.assert_goes_on();
}

/// The books with the SQL of 0.1.0, as they are once today's files have been installed.
fn in_place_on_postgres() -> Books {
    let share = Server::shared()
        .connect()
        .text("SELECT setting FROM pg_config WHERE name = 'SHAREDIR'");
    let script = "serialno--0.1.0.sql";
    let installed = PathBuf::from(share).join("extension").join(script);
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        fs::copy(repository().join("sql/released").join(script), installed).unwrap();
    });
    let books = restored(|books| {
        books.site.run("CREATE EXTENSION serialno VERSION '0.1.0'");
        books.site.script(&read("postgres.sql"));
    });
    for command in read("redis.txt").lines() {
        books.redis.as_ref().unwrap().run(command);
    }
    books
}

#[test]
fn the_old_sql_works_with_the_new_library_and_migrates_under_load_on_postgres() {
    let books = in_place_on_postgres();
    books.site.serialno.run(&["status", "--exit-code"]).exits(1);
    assert_migrates(&books);
    let admin = books.site.postgres_database().0.connect_as("books_admin");
    admin.run("SELECT serialno.void('po', 3, 6, 'imported')");
}

#[test]
fn the_counters_of_a_scopes_spellings_become_one_on_postgres() {
    let site = &in_place_on_postgres().site;
    site.run(
        "CREATE EXTENSION citext SCHEMA public; CREATE TABLE public.memo (tenant public.citext, n int);
         SELECT serialno.define('memo'), serialno.attach('public.memo', 'n', 'memo', scope_column => 'tenant');
         SELECT serialno.advance('memo:ACME', 5), serialno.advance('memo:acme', 50)",
    );
    site.serialno.ok(&["migrate"]);
    let later = site.connect();
    let numbers = [
        later.int("INSERT INTO public.memo VALUES ('ACME') RETURNING n"),
        later.int("SELECT next_number('memo', 'acme')"),
    ];
    assert_eq!(numbers, [51, 52]);
}

#[test]
fn a_plain_dump_goes_on_until_migrate_and_after_it_on_postgres() {
    assert_migrates(&restored(|books| books.site.script(&read("postgres.sql"))));
}

#[test]
fn a_dump_with_inserts_gets_the_new_rules_from_apply_on_postgres() {
    let books = restored(|books| books.site.script(&read("postgres-inserts.sql")));
    books.apply();
    books.assert_new_rules();
    books.assert_goes_on();
}

#[test]
fn a_custom_dump_goes_on_from_one_job_or_several_on_postgres() {
    for jobs in ["--jobs=1", "--jobs=4"] {
        assert_migrates(&restored(|books| pg_restore(books, &[jobs])));
    }
}

#[test]
fn data_that_is_restored_after_its_triggers_goes_on_on_postgres() {
    assert_migrates(&restored(|books| {
        pg_restore(books, &["--schema-only", "--data-only"])
    }));
}

/// The dump for this kind of server, which holds the routines of 0.1.0.
fn mysql_dump(books: &Books) -> String {
    match books.site.edition {
        Edition::MariaDb => read("mariadb.sql"),
        // MySQL 5.7 lacks the collation that the connections of MySQL 8 have.
        _ => read("mysql.sql").replace("utf8mb4_0900_ai_ci", "utf8mb4_general_ci"),
    }
}

fn in_place_on_mysql(edition: Edition) -> Books {
    let books = Books::on_mysql(edition);
    books.site.script(&mysql_dump(&books));
    books.connect_services();
    books.assert_whole();
    books
}

/// Upgrades `production` by the two scripts alone, the second of which is made from `development`.
fn assert_scripts_upgrade(development: &Books, production: &Books) {
    let install = development.site.install_script();
    development.site.script(&install);
    let deploy = development.site.deploy_script(&development.file(), &[]);
    for script in [install, deploy] {
        production.site.script(&script);
        for load in production.traffic(9) {
            load.finish();
        }
    }
    production.site.serialno.ok(&["status", "--exit-code"]);
    production.assert_new_rules();
    production.assert_goes_on();
}

#[test]
fn the_printed_scripts_upgrade_on_postgres() {
    assert_scripts_upgrade(&in_place_on_postgres(), &in_place_on_postgres());
}

on_every_edition! {
    #[needs(mysql)]
    fn the_printed_scripts_upgrade(site) {
        assert_scripts_upgrade(&in_place_on_mysql(site.edition), &in_place_on_mysql(site.edition));
    }

    #[needs(mysql)]
    fn the_old_routines_and_triggers_migrate_under_load(site) {
        let books = in_place_on_mysql(site.edition);
        books.site.serialno.run(&["status", "--exit-code"]).exits(1);
        assert_migrates(&books);
    }

    #[needs(mysql)]
    fn a_dump_without_routines_goes_on_after_migrate(site) {
        let books = Books::on_mysql(site.edition);
        let dump = mysql_dump(&books);
        books.site.script(dump.split_once("-- Dumping routines").unwrap().0);
        books.connect_services();
        books.assert_whole();
        books.site.serialno.ok(&["migrate"]);
        books.assert_new_rules();
        books.assert_goes_on();
    }
}
