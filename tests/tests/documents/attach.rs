//! Attached columns that are filled as their rows are written.

use std::io::Write;

use crate::{INSERT, INVOICE, NUMBERS, attach, database, invoices};

#[test]
fn each_tenant_and_year_has_its_own_numbers() {
    let (_db, a) = invoices();
    a.run(&attach(""));
    a.run("INSERT INTO invoice (tenant, issued, number) VALUES
           (1, '2027-01-02', NULL), (2, '2027-01-02', ''), (1, '2026-12-31', ' '), (1, '2027-06-01', 'by hand'), (1, '2027-06-01', NULL)");
    assert_eq!(
        a.texts(NUMBERS),
        [
            "INV-2027-0001",
            "INV-2027-0001",
            "INV-2026-0001",
            "by hand",
            "INV-2027-0002"
        ]
    );
}

#[test]
fn a_table_with_rows_carries_on_after_its_highest_number() {
    let (_db, a) = invoices();
    a.run("INSERT INTO invoice (number) VALUES ('INV-2027-9999'), ('INV-2027-10000'), (NULL)");
    a.run(&attach(""));
    assert_eq!(a.text(INSERT), "INV-2027-10001");
    assert_eq!(
        a.text("UPDATE invoice SET number = NULL WHERE number IS NULL RETURNING number"),
        "INV-2027-10002"
    );
}

#[test]
fn a_number_once_given_does_not_change() {
    let (_db, a) = invoices();
    a.run(&format!("{} {INSERT}", attach("")));
    for change in [
        "number = NULL",
        "number = ''",
        "number = number",
        "issued = '2030-01-01'",
        "tenant = NULL",
    ] {
        assert_eq!(
            a.text(&format!("UPDATE invoice SET {change} RETURNING number")),
            "INV-2027-0001"
        );
    }
    a.refused(
        "UPDATE invoice SET number = 'INV-2027-0002'",
        "22023",
        "INV-2027-0001 cannot change",
    );
    assert_eq!(a.peek("invoice:1:2027"), Some(1));
}

#[test]
fn a_draft_is_numbered_when_it_meets_the_condition_and_counts_ever_after() {
    let (_db, a) = invoices();
    a.run(&attach(", condition => $$status = 'posted'$$"));
    a.run("INSERT INTO invoice (status, issued) VALUES ('draft', NULL), (NULL, NULL), ('posted', '2027-01-02');
           UPDATE invoice SET status = 'posted', issued = '2027-03-01' WHERE id = 1;
           UPDATE invoice SET status = 'void' WHERE id = 1;
           SELECT serialno.forget_series('invoice')");
    a.run(INSERT);
    assert_eq!(
        a.texts(NUMBERS),
        ["INV-2027-0002", "none", "INV-2027-0001", "INV-2027-0003"]
    );
}

#[test]
fn a_condition_means_the_same_under_any_settings() {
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

#[test]
fn copy_numbers_every_row_in_order() {
    let (_db, a) = invoices();
    a.run(&attach(""));
    let mut client = a.client();
    let mut copy = client.copy_in("COPY invoice (tenant) FROM STDIN").unwrap();
    copy.write_all("1\n2\n".repeat(2500).as_bytes()).unwrap();
    copy.finish().unwrap();
    drop(client);
    assert!(a.bool("SELECT bool_and(right(number, 4)::int = (id + 1) / 2) AND count(number) = 5000 FROM invoice"));
    assert_eq!(a.text(INSERT), "INV-2027-2501");
}

#[test]
fn partitions_with_other_column_orders_and_quoted_names_work() {
    for at_commit in [false, true] {
        let (_db, a) = database(&format!(
            r#"{INVOICE} CREATE SCHEMA "My Books";
            CREATE TABLE "My Books"."In""voice" (id int, "Nº %s" varchar(20), "Tenant's" int, "from" timestamp, "is.new" bool)
                PARTITION BY LIST ("Tenant's");
            CREATE TABLE one ("is.new" bool, gone int, "from" timestamp, "Tenant's" int, "Nº %s" varchar(20), id int);
            ALTER TABLE one DROP gone; INSERT INTO one VALUES (true, '2027-01-02', 1, 'INV-2027-0041', 0);
            ALTER TABLE "My Books"."In""voice" ATTACH PARTITION one FOR VALUES IN (1);
            SELECT serialno.attach('"My Books"."In""voice"', 'Nº %s', 'invoice', '"Tenant''s"', 'FROM', '"is.new"', {at_commit});
            CREATE TABLE rest PARTITION OF "My Books"."In""voice" DEFAULT PARTITION BY HASH (id);
            CREATE TABLE leaf PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0)"#
        ));
        let table = r#""My Books"."In""voice""#;
        a.run(&format!(
            "INSERT INTO {table} SELECT i, NULL, i, '2027-01-02', true FROM generate_series(1, 2) i"
        ));
        a.run(&format!(
            r#"INSERT INTO one (id, "Tenant's", "from") VALUES (3, 1, '2027-01-02');
                          UPDATE {table} SET "Tenant's" = 2, "is.new" = true WHERE id = 3"#
        ));
        a.run(&format!(
            r#"UPDATE {table} SET "Tenant's" = 9, "Nº %s" = NULL WHERE id = 1"#
        ));
        let numbers = a.texts(&format!(r#"SELECT "Nº %s" FROM {table} ORDER BY id"#));
        assert_eq!(
            numbers,
            [
                "INV-2027-0041",
                "INV-2027-0042",
                "INV-2027-0001",
                "INV-2027-0002"
            ]
        );
        a.refused(
            "SELECT serialno.attach('one', 'Nº %s', 'invoice')",
            "22023",
            "parent is attached",
        );
    }
}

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
fn the_tables_own_triggers_run_first() {
    let (_db, a) = invoices();
    a.run(&attach(""));
    a.run("CREATE FUNCTION prepare() RETURNS trigger LANGUAGE plpgsql AS
           $$BEGIN NEW.tenant := 7; RETURN CASE WHEN NEW.status <> 'skip' THEN NEW END; END$$;
           CREATE TRIGGER set_tenant BEFORE INSERT ON invoice FOR EACH ROW EXECUTE FUNCTION prepare();
           INSERT INTO invoice (status) VALUES ('skip'), ('posted')");
    assert_eq!(a.peek("invoice:7:2027"), Some(1));
}

#[test]
fn two_series_share_a_column_only_if_their_numbers_differ() {
    let (_db, a) = invoices();
    a.run(&attach(""));
    a.run("SELECT serialno.define('credit', format => 'INV-{YYYY}-{n:4}', reset => 'yearly')");
    let credit = "SELECT serialno.attach('invoice', 'number', 'credit', 'tenant', 'issued', $$status = 'credit'$$)";
    a.refused(credit, "22023", "the same number");
    a.run("SELECT serialno.define('credit', format => 'CN-{YYYY}-{n}')");
    a.refused(
        "SELECT serialno.attach('invoice', 'number', 'credit')",
        "22023",
        "fills every row",
    );
    a.run(credit);
    a.refused(
        "SELECT serialno.define('credit', format => 'INV-{YYYY}-9{n:3}')",
        "22023",
        "the same number",
    );
    let insert = "INSERT INTO invoice (status) VALUES ('credit'), ('posted')";
    a.run(&format!(
        "{insert}; SELECT serialno.detach('invoice', 'number', 'credit'); {insert}"
    ));
    assert_eq!(
        a.texts(NUMBERS),
        [
            "CN-2027-1",
            "INV-2027-0001",
            "INV-2027-0002",
            "INV-2027-0003"
        ]
    );
}

#[test]
fn a_row_without_its_scope_or_date_is_refused() {
    for more in ["", ", at_commit => true"] {
        let (_db, a) = invoices();
        a.run(&attach(more));
        a.refused(
            "INSERT INTO invoice (tenant) VALUES (NULL)",
            "22004",
            "whose tenant is null",
        );
        a.refused(
            "INSERT INTO invoice (issued) VALUES (NULL)",
            "22004",
            "whose issued is null",
        );
        a.refused(
            "INSERT INTO invoice (issued) VALUES ('infinity')",
            "22023",
            "invoice",
        );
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
    assert_eq!(a.int(triggers), 1);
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
