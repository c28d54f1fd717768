//! What the command does only on PostgreSQL.

use serialno_tests::at_once;
use serialno_tests::command::Serialno;
use serialno_tests::pg::{Server, database};
use serialno_tests::redis::{Access, PASSWORD, Redis};
use serialno_tests::site::{INVOICES, Session, fields};

#[test]
fn the_databases_owner_installs_the_extension_once_among_eight_deploys() {
    let db = Server::shared().empty_database("");
    let serialno = Serialno::at(db.url_as(&db.owner()));
    assert_eq!(
        serialno.ok(&["migrate", "--dry-run"]),
        "CREATE EXTENSION serialno;\n"
    );
    serialno.run(&["status", "--exit-code"]).exits(1);
    for command in [&["next", "k"][..], &["list"], &["check"]] {
        serialno.run(command).refused("serialno migrate");
    }
    let reports = at_once(0..8, |_, _| serialno.ok(&["migrate"]));
    assert_eq!(reports.concat().matches("applied").count(), 1);
    serialno.ok(&["status", "--exit-code"]);
    serialno.apply("[series.k]\nstart = 5");
    assert_eq!(serialno.ok(&["next", "k"]), "5\n");
    serialno.ok(&["check"]);
}

#[test]
fn the_extension_and_tables_may_be_in_any_schema_and_spelling() {
    let db = Server::shared().empty_database("");
    let a = db.connect();
    a.run(
        r#"CREATE SCHEMA "My s"; CREATE EXTENSION serialno SCHEMA "My s";
           CREATE TABLE "Invoice" ("No" text); CREATE TABLE "My s".bill (no text)"#,
    );
    let serialno = Serialno::at(db.url());
    let file = r#"[series.k]
        time_zone = "asia/tokyo"
        attach = [{ table = "Invoice", column = "No", at_commit = true }, { table = '"My s".bill', column = "no" }]"#;
    serialno.apply(file);
    assert_eq!(serialno.apply(file), "up to date\n");
    a.run(r#"INSERT INTO "Invoice" DEFAULT VALUES; INSERT INTO "My s".bill DEFAULT VALUES"#);
    assert_eq!(
        a.texts(r#"TABLE "Invoice" UNION ALL TABLE "My s".bill"#),
        ["2", "1"]
    );
    assert_eq!(serialno.ok(&["next", "k"]), "3\n");
}

#[test]
fn apply_gives_up_on_a_busy_table_and_changes_nothing() {
    let db = database();
    let a = db.connect();
    Session::from(a.clone()).create_invoices();
    a.run("BEGIN; INSERT INTO invoice DEFAULT VALUES");
    Serialno::at(db.url())
        .apply_with(INVOICES, &["--lock-timeout", "0"])
        .refused("--lock-timeout");
    assert_eq!(a.int("SELECT count(*) FROM serialno.series"), 0);
}

#[test]
fn the_file_turns_redis_on_and_off_and_check_watches_it() {
    let (db, redis) = (
        database(),
        Redis::start_with(
            Access {
                password: true,
                tls: None,
            },
            &[],
        ),
    );
    let serialno = Serialno::at(db.url()).with_variable("REDIS_URL", redis.url());
    let file = "[redis]\nurl_env = 'REDIS_URL'\nprefix = 'p:'\n[series.k]\nmode = 'redis'\n[series.next_serial]";
    let mode = || {
        db.connect()
            .text("SELECT mode FROM serialno.series WHERE name = 'next_serial'")
    };
    for options in [&["--dry-run", "--json"][..], &[]] {
        let report = serialno.apply_with(file, options).ok();
        assert!(
            report.contains("use Redis") && !report.contains(PASSWORD),
            "{report}"
        );
    }
    for same in [file, "[series.next_serial]"] {
        assert_eq!(serialno.apply(same), "up to date\n");
    }
    assert_eq!(
        (serialno.ok(&["next", "k"]), redis.get("p:k"), mode()),
        ("1\n".into(), Some(1), "redis".into())
    );
    serialno.ok(&["check"]);

    let kept_apart = format!("{file}\nmode = 'concurrent'").replace("p:", "q:");
    serialno.apply(&kept_apart);
    assert_eq!(
        (serialno.apply(&kept_apart), mode()),
        ("up to date\n".into(), "concurrent".into())
    );

    redis.kill();
    let report = serialno.run(&["check", "--quiet", "--json"]).exits(1);
    assert_eq!(
        fields(&report, &["subject", "status"]),
        ["Redis unreachable"]
    );
    assert!(
        serialno
            .apply_with("[series.k]", &["--prune"])
            .ok()
            .contains("stop using Redis")
    );
    assert_ne!(serialno.ok(&["next", "k"]), "1\n");
    serialno.ok(&["check"]);
}
