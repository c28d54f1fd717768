//! URLs, passwords, TLS and replicas.

mod cases;
mod certificates;
mod mysql;
mod psql;

use serialno_tests::command::Serialno;
use serialno_tests::mysql::{on_each, on_each_empty, on_each_private};
use serialno_tests::pg::Server;
use serialno_tests::process::Port;
use serialno_tests::redis::Certificates;
use std::fs;

const PASSWORD: &str = "hunter2@#/x";
const ENCODED: &str = "hunter2%40%23%2Fx";

#[track_caller]
fn refused(url: &str, naming: &str) {
    let message = Serialno::at(url).run(&["migrate"]).refused(naming);
    assert!(!message.contains("hunter2"), "{message}");
}

/// `url` has the password, encoded.
fn passwords_and_databases(url: &str) {
    Serialno::at(format!(" {url}\n")).ok(&["status"]);
    refused(
        &url.replace(ENCODED, "hunter2wrong"),
        "Check the user and password",
    );
    for raw in [PASSWORD, "hunter2#x", "12/hunter2", "12?hunter2"] {
        refused(&url.replace(ENCODED, raw), "Percent-encode");
    }
    refused(&format!("{url}_absent"), "_absent");
    refused(&format!("{url}?sslmod=required"), "\"sslmod\"");
    refused(&format!("{url}?sslmode=requird"), "requird");
}

/// `modes` are those that demand TLS, and that also check the server's name.
fn tls(url: &str, modes: [&str; 2], certificates: &Certificates) {
    let [require, verify] = modes;
    let (authority, stranger) = (certificates.path("ca.pem"), Certificates::create());
    for query in [
        format!("sslmode={require}"),
        format!("sslmode={verify}&ssl-ca={authority}"),
    ] {
        Serialno::at(format!("{url}?{query}")).ok(&["status"]);
    }
    refused(&format!("{url}?sslmode={verify}"), "TLS");
    refused(&format!("{url}?ssl-ca={}", stranger.path("ca.pem")), "TLS");
    refused(&format!("{url}?ssl-ca=/absent/ca.pem"), "/absent/ca.pem");
}

#[test]
fn mysql_says_what_is_wrong_with_a_url() {
    on_each(|db| {
        let user = db.user("secret", "ALL");
        db.connect()
            .run(&format!("ALTER USER {user} IDENTIFIED BY '{PASSWORD}'"));
        passwords_and_databases(&db.url_as(&format!("{user}:{ENCODED}")));
        refused(&format!("{}_absent", db.url()), "create it");
        refused(db.url().trim_end_matches(db.name()), "names no database");
        db.server()
            .empty_database()
            .serialno()
            .run(&["next", "k"])
            .refused("serialno migrate");
    });
}

#[test]
fn mysql_over_tls_with_odd_defaults_and_then_as_a_replica() {
    let certificates = Certificates::create();
    let files = ["ca", "cert", "key"]
        .map(|it| format!("--ssl-{it}={}", certificates.path(&format!("{it}.pem"))));
    let odd = [
        "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
        "--autocommit=0",
        "--default-storage-engine=MyISAM",
    ];
    let options: Vec<&str> = files.iter().map(String::as_str).chain(odd).collect();
    on_each_private(&options, |server| {
        let db = server.database();
        // conda's MySQL 5.7 has no TLS version that is still in use.
        if !server.distribution().is_mysql5() {
            let user = db.user("tls", "ALL");
            db.connect().run(&format!("ALTER USER {user} REQUIRE SSL"));
            tls(
                &db.url_as(&user),
                ["REQUIRED", "VERIFY_IDENTITY"],
                &certificates,
            );
            refused(&format!("{}?ssl-mode=DISABLED", db.url_as(&user)), "denied");
        }

        db.serialno().apply("[series.\"a'\\\\\"]\nstart = 5");
        assert_eq!(db.serialno().ok(&["next", "a'\\"]), "5\n");
        assert_eq!(db.connect().next("a'\\"), 6);

        db.connect().run("SET GLOBAL read_only = 1");
        db.serialno().ok(&["status"]);
        for command in [&["migrate"][..], &["next", "k"]] {
            db.serialno().run(command).refused("read-only");
        }
    });
}

#[test]
fn postgres_with_a_password_over_tls_and_as_a_standby() {
    let certificates = Certificates::create();
    let files = ["cert", "key"].map(|it| {
        format!(
            "ssl_{it}_file = '{}'",
            certificates.path(&format!("{it}.pem"))
        )
    });
    let server = Server::start(&["ssl = on", &files[0], &files[1]]);
    let path = server.data_directory().join("pg_hba.conf");
    let rules = fs::read_to_string(&path).unwrap();
    let own = "hostssl all app all scram-sha-256\nhostnossl all app all reject";
    fs::write(path, format!("{own}\n{rules}")).unwrap();
    server.restart();
    let db = server.database();
    db.connect()
        .run(&format!("CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'"));
    let url = db.url_as(&format!("app:{ENCODED}"));
    passwords_and_databases(&url);
    tls(&url, ["require", "verify-full"], &certificates);

    let standby = server.standby(&[]);
    let url = db.on(&standby).url();
    Serialno::at(&url).ok(&["list"]);
    refused(&url, "read-only");
    refused(
        &format!("{}?sslmode=require", serialno_tests::pg::database().url()),
        "TLS",
    );
}

#[test]
fn no_server_or_no_url_is_a_clear_error() {
    let port = Port::reserve();
    for scheme in ["mysql", "postgres"] {
        refused(
            &format!("{scheme}://app:hunter2@127.0.0.1:{port}/shop"),
            "--wait",
        );
    }
    refused("", "DATABASE_URL");
    refused("app:hunter2@127.0.0.1/shop", "postgres:// or mysql://");
}

#[test]
fn a_server_of_the_other_kind_is_a_clear_error() {
    let url = serialno_tests::pg::database().url();
    // PostgreSQL waits for the client to speak, and MySQL's client for the server.
    let url = url.replace("postgres://", "mysql://");
    refused(&format!("{url}?connectTimeout=200"), "does not answer");
    on_each_empty(|db| {
        for mode in ["prefer", "disable"] {
            let url = db.url().replace("mysql://", "postgres://");
            refused(&format!("{url}?sslmode={mode}"), "scheme and port");
        }
    });
}

#[test]
fn an_orms_url_connects_and_its_schema_is_where_tables_are() {
    let db = serialno_tests::pg::database();
    db.connect().run(
        r#"CREATE SCHEMA "App"; CREATE TABLE "App".bill (number text);
           CREATE TABLE public.bill (number text)"#,
    );
    let url = db.url().replace("postgres://", "postgresql+psycopg://");
    Serialno::at(format!("{url}?schema=App&pgbouncer=true"))
        .apply("[[series.bill.attach]]\ntable = 'bill'\ncolumn = 'number'");
    let insert = r#"INSERT INTO "App".bill DEFAULT VALUES RETURNING number"#;
    assert_eq!(db.connect().text(insert), "1");

    on_each(|db| {
        let rails = db.url().replace("mysql://", "mysql2://") + "?pool=5";
        let jdbc = db.url().replace("mysql://root@", "jdbc:mysql://") + "?user=root&useSSL=false";
        assert_eq!(Serialno::at(rails).ok(&["next", "k"]), "1\n");
        assert_eq!(Serialno::at(jdbc).ok(&["next", "k"]), "2\n");
    });
}
