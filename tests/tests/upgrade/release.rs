//! Upgrading from the build of 0.1.0 itself, under load and by the manual's steps.

use crate::books::{Books, OWNER};
use serialno_tests::command::Serialno;
use serialno_tests::pg::{Server, Tree};
use serialno_tests::process::{Scratch, run, without_cargo_variables};
use serialno_tests::repository;
use serialno_tests::site::{Edition, Part};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

const COMMIT: &str = "d4d77ec";

/// The release's files, with its command built.
static CHECKOUT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (checkout, scratch) = (repository().join("target/0.1.0"), Scratch::new("release"));
    let archive = scratch.join("release.tar");
    fs::create_dir_all(checkout.join("dumps")).unwrap();
    run(Command::new("git")
        .current_dir(repository())
        .args(["archive", COMMIT, "-o"])
        .arg(&archive));
    run(Command::new("tar")
        .current_dir(&checkout)
        .arg("-xf")
        .arg(archive));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(&checkout).args([
        "build",
        "--locked",
        "--release",
        "--package=serialno",
        "--target-dir=target",
    ]);
    run(without_cargo_variables(&mut cargo));
    checkout
});

fn released_command(books: &Books) -> Serialno {
    Serialno::at(&books.site.url).with_program(CHECKOUT.join("target/release/serialno"))
}

fn save(name: &str, dump: impl AsRef<[u8]>) {
    fs::write(CHECKOUT.join("dumps").join(name), dump).unwrap();
}

fn save_postgres(books: &Books) {
    let (db, directory) = (books.site.postgres_database().0, Scratch::new("dump"));
    save("postgres.sql", db.dump(OWNER, &[]));
    save("postgres-inserts.sql", db.dump(OWNER, &["--inserts"]));
    let custom = directory.join("dump");
    db.dump(
        OWNER,
        &["--format=custom", "--file", custom.to_str().unwrap()],
    );
    save("postgres.dump", fs::read(custom).unwrap());
    let redis = books.redis.as_ref().unwrap();
    let set = |key| format!("SET {key} {}\n", redis.get(key).expect(key));
    save(
        "redis.txt",
        ["books:ticket", "books:FRS:202701"].map(set).concat(),
    );
}

#[test]
#[ignore = "builds the release"]
fn the_release_is_upgraded_under_load_on_postgres() {
    let tree = Box::leak(Box::new(Tree::copy_chosen()));
    tree.install_from(&CHECKOUT, "release");
    let books = Books::on_postgres(&Server::start_from(tree, &["fsync = off"]));
    books.keep(&released_command(&books));
    books.assert_whole();
    save_postgres(&books);

    // These connections keep the old library, and the later ones load the new.
    let mut traffic = books.traffic(8);
    tree.install("dev");
    traffic.extend(books.traffic(9));
    books.migrate_under(traffic);
    let books = books.reconnected();
    books.assert_new_rules();
    books.assert_goes_on();
}

fn upgrade_mysql(edition: Edition, dump: &str) {
    let books = Books::on_mysql(edition);
    let released = released_command(&books);
    books.keep(&released);
    books.assert_whole();
    save(dump, books.site.dump(Part::Everything));

    books.migrate_under(books.traffic(9));
    // A deploy that still has the old command replaces nothing, and only brings back routines that have gone.
    released.ok(&["migrate"]);
    books.assert_new_rules();
    let report = books.site.serialno.ok(&["migrate"]);
    assert!(
        report.lines().all(|line| line.contains("removal")),
        "{report}"
    );
    books.assert_goes_on();
}

#[test]
#[ignore = "builds the release"]
fn the_release_is_upgraded_under_load_on_mariadb() {
    upgrade_mysql(Edition::MariaDb, "mariadb.sql");
}

#[test]
#[ignore = "builds the release"]
fn the_release_is_upgraded_under_load_on_mysql() {
    upgrade_mysql(Edition::MySql, "mysql.sql");
}
