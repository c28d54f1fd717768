//! An error that passes through the extension arrives as it was raised.

use serialno_tests::pg::{self, Session, Tree};
use serialno_tests::process::output_with_input;

fn numbered_at_commit(trigger_body: &str) -> Session {
    let a = pg::database().connect();
    a.run(&format!(
        "CREATE TABLE invoice (number text CONSTRAINT one_number UNIQUE);
         SELECT serialno.define('invoice');
         SELECT serialno.attach('invoice', 'number', 'invoice', at_commit => true);
         CREATE FUNCTION own() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {trigger_body}; RETURN NEW; END $$;
         CREATE TRIGGER own BEFORE UPDATE ON invoice FOR EACH ROW EXECUTE FUNCTION own()"
    ));
    a
}

#[test]
fn a_triggers_own_error_at_commit_keeps_every_field() {
    let a = numbered_at_commit(
        "BEGIN PERFORM 1 / 0; EXCEPTION WHEN division_by_zero THEN RAISE NOTICE 'caught'; END;
         RAISE 'closed' USING ERRCODE = 'AB123', DETAIL = 'd', HINT = 'h', COLUMN = 'c',
             CONSTRAINT = 'k', DATATYPE = 'y', TABLE = 't', SCHEMA = 's'",
    );
    let error = a.fails("INSERT INTO invoice DEFAULT VALUES", "AB123");
    assert_eq!(error.message(), "closed");
    let fields = [
        error.detail(),
        error.hint(),
        error.column(),
        error.constraint(),
        error.datatype(),
        error.table(),
        error.schema(),
    ];
    assert_eq!(fields, ["d", "h", "c", "k", "y", "t", "s"].map(Some));
    assert!(error.where_().unwrap().contains("own() line 2 at RAISE"));
}

#[test]
fn a_unique_violation_at_commit_names_its_constraint() {
    let a = numbered_at_commit("NEW.number = '1'");
    a.run("INSERT INTO invoice DEFAULT VALUES");
    let error = a.fails("INSERT INTO invoice DEFAULT VALUES", "23505");
    assert_eq!(
        [error.constraint(), error.table()],
        [Some("one_number"), Some("invoice")]
    );
}

#[test]
fn each_line_of_context_comes_once_and_the_error_can_be_caught() {
    let a = numbered_at_commit("RAISE SQLSTATE 'AB123'");
    let insert = "SET CONSTRAINTS ALL IMMEDIATE; INSERT INTO invoice DEFAULT VALUES";
    let error = a.fails(&format!("DO $$ BEGIN {insert}; END $$"), "AB123");
    for line in ["own() line", "inline_code_block"] {
        assert_eq!(error.where_().unwrap().matches(line).count(), 1, "{line}");
    }
    a.run(&format!(
        "DO $$ BEGIN FOR i IN 1..100 LOOP
             BEGIN {insert}; EXCEPTION WHEN SQLSTATE 'AB123' THEN END;
         END LOOP; END $$"
    ));
}

#[test]
fn no_error_holds_a_backtrace() {
    let db = pg::Server::start(&["fsync = off"]).database();
    db.connect().run(
        "CREATE TABLE t (n text CHECK (n IS NULL));
         SELECT serialno.define('s'), serialno.attach('t', 'n', 's', at_commit => true)",
    );
    db.server().stop();
    let mut alone = Tree::for_tests().command("postgres");
    alone.env("RUST_BACKTRACE", "1").args(["--single", "-D"]);
    alone.arg(db.server().data_directory()).arg(db.name());
    let output = output_with_input(&mut alone, "INSERT INTO t DEFAULT VALUES\n");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(log.contains("violates check constraint"), "{log}");
    assert!(!log.contains("  0: "), "{log}");
    db.server().restart();
}
