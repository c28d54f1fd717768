//! Attached columns that are filled as their rows are written.

use crate::{INSERT, NUMBERS, attach, database, invoices};

#[test]
fn a_column_of_any_text_or_integer_type_is_filled() {
    let (_db, a) = database("CREATE DOMAIN code AS varchar(12) CHECK (VALUE LIKE 'A%')");
    let cases = [
        ("char(10)", "A-{n:2}", "A-01"),
        ("code", "A-{n:2}", "A-01"),
        ("name", "A-{n:2}", "A-01"),
        ("smallint", "A-{n:2}", "1"),
        ("numeric(10)", "", "1"),
        ("integer", "{YYYY}{n:4}", "20270001"),
        ("bigint", "9{n:3}{luhn}", "90019"),
    ];
    for at_commit in [false, true] {
        for (i, (column, format, first)) in cases.into_iter().enumerate() {
            let name = format!("t{i}_{at_commit}");
            a.run(&format!(
                "SELECT serialno.define('{name}', format => '{format}'); CREATE TABLE {name} (c {column}, d date);
                 SELECT serialno.attach('{name}', 'c', '{name}', date_column => 'd', at_commit => {at_commit});
                 INSERT INTO {name} (d) VALUES ('2027-01-02')"
            ));
            assert_eq!(
                a.text(&format!("UPDATE {name} SET c = NULL RETURNING c::text")),
                first
            );
            a.run(&format!("SELECT serialno.forget('{name}')"));
            assert_eq!(a.next(&name), 2, "{column}");
        }
    }
}

#[test]
fn a_column_that_cannot_be_filled_is_refused() {
    let (_db, a) = invoices();
    a.run("CREATE TABLE t (short varchar(12), exact varchar(13), required text NOT NULL, counted serial,
                           made text GENERATED ALWAYS AS (short) STORED, day date);
           CREATE VIEW v AS TABLE t");
    for (arguments, naming) in [
        ("'t', 'short', 'invoice'", "too short"),
        ("'t', 'required', 'invoice', at_commit => true", "NOT NULL"),
        ("'t', 'counted', 'invoice', date_column => 'day'", "default"),
        ("'t', 'made', 'invoice'", "generated"),
        ("'t', 'exact', 'invoice', 'made'", "generated"),
        (
            "'invoice', 'id', 'invoice', date_column => 'issued'",
            "identity",
        ),
        ("'v', 'exact', 'invoice'", "only a table"),
    ] {
        a.refused(
            &format!("SELECT serialno.attach({arguments})"),
            "22023",
            naming,
        );
    }
    a.run("SELECT serialno.attach('t', 'exact', 'invoice', date_column => 'day'), serialno.advance('invoice:2027', 9999)");
    a.refused(
        "INSERT INTO t (required, day) VALUES ('', '2027-01-02')",
        "22001",
        "too short for the number INV-2027-10000",
    );
    a.refused(
        "SELECT serialno.define('invoice', format => 'INV-{YYYY}-{n:5}')",
        "22023",
        "too short",
    );
    assert_eq!(a.peek("invoice:2027"), Some(9999));
}

#[test]
fn attaching_again_changes_only_what_differs() {
    let (db, a) = invoices();
    let triggers = "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'invoice'::regclass";
    a.run(&attach(", condition => 'id > 0'"));
    let writer = db.connect();
    writer.run(&format!("BEGIN; {INSERT}"));
    a.run(&attach(", condition => 'id > 0'"));
    writer.run("COMMIT");
    a.run(&attach(", at_commit => true"));
    assert_eq!(a.int(triggers), 3);
    assert!(writer.bool("INSERT INTO invoice DEFAULT VALUES RETURNING number IS NULL"));
    a.run(&attach(""));
    assert_eq!(a.int(triggers), 2);
    assert_eq!(writer.text(INSERT), "INV-2027-0003");
}

#[test]
fn detach_leaves_the_table_as_it_was() {
    let (_db, a) = invoices();
    a.run(&attach(", at_commit => true"));
    a.refused(
        "SELECT serialno.drop_source('invoice', 'invoice', 'number')",
        "22023",
        "attached",
    );
    a.refused(
        "SELECT serialno.drop_series('invoice')",
        "22023",
        "still attached",
    );
    for undo in [
        "detach('invoice', 'number')",
        "drop_series('invoice', cascade => true)",
    ] {
        a.run(&format!(
            "{} SELECT serialno.{undo}",
            attach(", at_commit => true")
        ));
        assert_eq!(
            a.int("SELECT count(*) FROM pg_trigger WHERE tgrelid = 'invoice'::regclass"),
            0
        );
        assert_eq!(a.int("SELECT count(*) FROM serialno.sources"), 0);
    }
    a.refused(
        "SELECT serialno.detach('invoice', 'number')",
        "22023",
        "not attached",
    );
}

#[test]
fn a_row_that_no_longer_meets_the_condition_counts_at_a_counters_first_use() {
    let (_db, a) = invoices();
    a.run(&attach(", condition => $$status = 'posted'$$"));
    a.run(&format!(
        "{INSERT}; UPDATE invoice SET status = 'void'; SELECT serialno.forget_series('invoice'); {INSERT}"
    ));
    assert_eq!(a.texts(NUMBERS), ["INV-2027-0001", "INV-2027-0002"]);
}

#[test]
fn a_condition_is_read_under_the_settings_of_the_call_that_attaches() {
    let (_db, a) = invoices();
    a.run(r"CREATE SCHEMA billing; SET search_path = billing, public; SET datestyle = 'SQL, DMY';
            CREATE FUNCTION is_final(text) RETURNS boolean IMMUTABLE LANGUAGE sql AS $$SELECT $1 <> 'draft'$$");
    a.run(&attach(
        r", condition => $$is_final(status) AND issued >= '01/02/2027' AND status <> '\'$$",
    ));
    a.run("SET search_path = public; SET datestyle = 'ISO, MDY'; SET standard_conforming_strings = off");
    a.run("INSERT INTO invoice (issued) VALUES ('2027-01-31'), ('2027-02-01')");
    assert_eq!(a.texts(NUMBERS), ["none", "INV-2027-0001"]);
}
