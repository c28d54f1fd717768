//! Sources and attached columns.

use serialno_tests::assert_one_to;
use serialno_tests::mysql::{Database, Load, Session, on_each};

const INVOICES: &str = "
[series.invoice]
format = 'INV-{YYYY}-{n:4}'
reset = 'yearly'

[[series.invoice.attach]]
table = 'invoice'
column = 'number'
scope_column = 'tenant'
date_column = 'issued'
";

fn invoices(db: &Database) -> Session {
    let session = db.connect();
    session.run(
        "CREATE TABLE invoice (id INT AUTO_INCREMENT PRIMARY KEY, tenant INT DEFAULT 1,
           issued DATE DEFAULT '2027-01-02', status VARCHAR(9), number VARCHAR(20))",
    );
    session
}

fn numbers(session: &Session) -> Vec<String> {
    session.texts("SELECT number FROM invoice ORDER BY id")
}

#[test]
fn each_tenant_and_year_counts_for_itself_and_a_rollback_leaves_no_gap() {
    on_each(|db| {
        let admin = invoices(db);
        db.serialno().apply(INVOICES);
        let user = db.user("app", "USAGE");
        admin.run(&format!("GRANT INSERT ON invoice TO {user}"));
        let a = db.connect_as(&user);
        a.run("BEGIN; INSERT INTO invoice () VALUES (); ROLLBACK");
        a.run(
            "INSERT INTO invoice (tenant, issued, number) VALUES (1, '2027-01-02', NULL),
               (2, '2027-01-02', ''), (1, '2026-12-31', NULL), (1, '2027-05-05', 'mine'), (1, '2027-12-31', NULL)",
        );
        assert_eq!(a.client().last_insert_id(), 2);
        let expected = [
            "INV-2027-0001",
            "INV-2027-0001",
            "INV-2026-0001",
            "mine",
            "INV-2027-0002",
        ];
        assert_eq!(numbers(&admin), expected);
        a.refused(
            "INSERT INTO invoice (tenant) VALUES (NULL)",
            "22004",
            "invoice.tenant",
        );
        a.refused(
            "INSERT INTO invoice (issued) VALUES (NULL)",
            "22004",
            "invoice.issued",
        );
    });
}

#[test]
fn a_number_once_given_stays() {
    on_each(|db| {
        let a = invoices(db);
        db.serialno().apply(INVOICES);
        a.run("INSERT INTO invoice () VALUES ()");
        for change in [
            "number = NULL",
            "number = ''",
            "number = number",
            "tenant = 2, issued = '2030-01-01'",
        ] {
            a.run(&format!("UPDATE invoice SET {change}"));
        }
        for other in ["INV-2027-0002", "inv-2027-0001"] {
            a.refused(
                &format!("UPDATE invoice SET number = '{other}'"),
                "22023",
                "invoice.number",
            );
        }
        assert_eq!(numbers(&a), ["INV-2027-0001"]);
    });
}

#[test]
fn a_draft_is_numbered_when_it_meets_the_condition_and_still_counts_afterwards() {
    on_each(|db| {
        let a = invoices(db);
        let file = format!("{INVOICES}condition = \"invoice.STATUS = 'posted' -- not drafts\"");
        db.serialno().apply(&file);
        a.run("INSERT INTO invoice (status, issued) VALUES ('draft', NULL), (NULL, NULL), ('posted', '2027-01-01')");
        a.run("UPDATE invoice SET status = 'posted', issued = '2027-02-02' WHERE id = 1");
        a.run("UPDATE invoice SET status = 'void' WHERE id = 3");
        assert_eq!(numbers(&a), ["INV-2027-0002", "NULL", "INV-2027-0001"]);
        db.serialno().ok(&["audit", "invoice"]);
    });
}

#[test]
fn counters_carry_on_after_the_highest_number_in_the_format() {
    on_each(|db| {
        let a = db.connect();
        a.run(
            "CREATE TABLE main (no VARCHAR(20)); CREATE TABLE log (no TEXT, kind INT);
             INSERT INTO main VALUES ('A-9999'), ('A-10000'), ('PO-7'), ('PO-RET-900'), ('XPO-800'),
               ('PO-12b'), ('po-99'), (NULL), ('FRS-2027010041');
             INSERT INTO log VALUES ('FRS-2027010057', 1), ('FRS-2027010099', 2)",
        );
        let file = "
            [series.a]
            format = 'A-{n:4}'
            source = [{ table = 'main', column = 'no' }]
            [series.po]
            format = 'PO-{n}'
            source = [{ table = 'main', column = 'NO' }]
            [series.next_serial]
            source = [{ table = 'main', column = 'no' }, { table = 'log', column = 'no', condition = 'kind = 1' }]";
        db.serialno().apply(file);
        let take = "SELECT next_number('a', '', CURDATE()), next_number('po', '', CURDATE()), next_serial('FRS', 202701)";
        assert_eq!(a.texts(take), ["A-10001", "PO-8", "58"]);
        assert_eq!(db.serialno().apply(file), "up to date\n");

        a.run("INSERT INTO main VALUES ('PO-500')");
        assert!(
            db.serialno()
                .apply_with(file, &["--dry-run"])
                .ok()
                .starts_with("pending: move 1 counter")
        );
        assert_eq!(a.peek("po"), Some(8));
        db.serialno().apply(file);
        assert_eq!(a.texts(take), ["A-10002", "PO-501", "59"]);
    });
}

#[test]
fn a_counter_that_has_wrapped_is_not_pushed_to_its_end_again() {
    on_each(|db| {
        let a = db.connect();
        a.run("CREATE TABLE ticket (n INT); INSERT INTO ticket VALUES (8)");
        let file =
            "[series.t]\nmax = 9\ncycle = true\nattach = [{ table = 'ticket', column = 'n' }]";
        for _ in 0..3 {
            db.serialno().apply(file);
            a.run("INSERT INTO ticket VALUES (NULL)");
        }
        assert_eq!(a.ints("SELECT n FROM ticket"), [8, 9, 1, 2]);
    });
}

#[test]
fn odd_names_partitions_and_every_kind_of_column_work() {
    on_each(|db| {
        db.server().load_time_zones();
        let a = db.connect();
        a.run(
            "CREATE TABLE `it's ``t``` (id INT, `№ x` BIGINT NOT NULL, `who\\` BINARY(16),
               `at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP) PARTITION BY HASH (id) PARTITIONS 3;
             SET time_zone = '-08:00';
             SET @who = UNHEX('00112233445566778899AABBCCDDEEFF');
             INSERT INTO `it's ``t``` VALUES (1, 40, @who, '2026-12-31 07:30:00')",
        );
        db.serialno().apply(
            r#"[series."s'\\号"]
            format = "S-{YYYY}-{n}"
            reset = "yearly"
            time_zone = "Asia/Tokyo"
            attach = [{ table = "it's `t`", column = "№ x", scope_column = 'who\', date_column = "at" }]"#,
        );
        a.run(
            "INSERT INTO `it's ``t``` (id, `who\\`, `at`)
             VALUES (2, @who, '2026-12-31 07:30:00'), (3, @who, '2026-12-31 06:30:00');
             SET timestamp = UNIX_TIMESTAMP('2027-06-01');
             INSERT INTO `it's ``t``` (id, `who\\`) VALUES (4, @who)",
        );
        assert_eq!(
            a.ints("SELECT `№ x` FROM `it's ``t``` ORDER BY id"),
            [40, 41, 1, 42]
        );
        assert_eq!(
            a.peek("s'\\号:00112233-4455-6677-8899-aabbccddeeff:2027"),
            Some(42)
        );
    });
}

#[test]
fn load_data_numbers_every_row() {
    on_each(|db| {
        let a = invoices(db);
        db.serialno().apply(INVOICES);
        a.run("SET GLOBAL local_infile = 1");
        let load = "LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE invoice (tenant)";
        let mut client = db.client();
        serialno_tests::process::run_with_input(
            client.args(["--local-infile=1", "-e", load]),
            "1\n2\n1\n",
        );
        assert_eq!(
            numbers(&a),
            ["INV-2027-0001", "INV-2027-0001", "INV-2027-0002"]
        );
    });
}

#[test]
fn a_renamed_table_goes_on_and_apply_follows_a_renamed_column() {
    on_each(|db| {
        let a = invoices(db);
        db.serialno().apply(INVOICES);
        a.run("ALTER TABLE invoice DROP status; RENAME TABLE invoice TO bill; INSERT INTO bill () VALUES ()");
        db.serialno().ok(&["audit", "invoice"]);
        a.run("ALTER TABLE bill CHANGE number no VARCHAR(20)");
        let file = INVOICES
            .replace("table = 'invoice'", "table = 'bill'")
            .replace("'number'", "'no'");
        db.serialno().apply(&file);
        assert_eq!(db.serialno().apply(&file), "up to date\n");
        a.run("INSERT INTO bill () VALUES ()");
        assert_eq!(
            a.texts("SELECT no FROM bill"),
            ["INV-2027-0001", "INV-2027-0002"]
        );
        assert_eq!(a.rows("SHOW TRIGGERS").len(), 2);
    });
}

#[test]
fn apply_brings_back_a_dropped_trigger_and_changes_the_definer() {
    on_each(|db| {
        let a = invoices(db);
        db.serialno().apply(INVOICES);
        a.run(&format!("DROP TRIGGER {}", a.texts("SHOW TRIGGERS")[0]));
        assert!(db.serialno().apply(INVOICES).contains("anew"));
        db.serialno()
            .apply_with(INVOICES, &["--definer", "nobody@%"])
            .refused("nobody");
        let owner = db.user("owner", "ALL");
        db.serialno()
            .apply_with(INVOICES, &["--definer", &format!("'{owner}'@'%'")])
            .ok();
        let definers =
            "SELECT definer FROM information_schema.triggers WHERE trigger_schema = DATABASE()";
        assert_eq!(a.texts(definers), vec![format!("{owner}@%"); 2]);
        a.run("INSERT INTO invoice () VALUES ()");
        assert_eq!(numbers(&a), ["INV-2027-0001"]);
    });
}

#[test]
fn no_row_misses_its_number_while_an_attachment_changes() {
    on_each(|db| {
        let a = invoices(db);
        db.serialno().apply(INVOICES);
        let insert =
            "INSERT INTO invoice () VALUES (); BEGIN; INSERT INTO invoice () VALUES (); ROLLBACK";
        let load = Load::start((0..4).map(|_| db.connect()), insert);
        db.serialno()
            .apply(&format!("{INVOICES}condition = 'status IS NULL'"));
        db.serialno().ok(&["audit", "invoice"]);
        load.finish();
        let taken = a.ints("SELECT MID(number, 10) FROM invoice");
        assert_one_to(taken.len() as i64, taken);
    });
}

#[test]
fn a_column_that_cannot_hold_the_numbers_is_refused_before_any_change() {
    on_each(|db| {
        let a = invoices(db);
        a.run("CREATE TABLE loose (number VARCHAR(20), tenant INT, issued DATE) ENGINE = MyISAM");
        let twin = INVOICES.replace("series.invoice", "series.twin");
        for (file, naming) in [
            (
                INVOICES.replace("'number'", "'status'"),
                "holds 9 characters",
            ),
            (INVOICES.replace("'number'", "'issued'"), "of type date"),
            (INVOICES.replace("'number'", "'id'"), "filled by the server"),
            (
                INVOICES.replace("'tenant'", "'tennant'"),
                "no column \"tennant\"",
            ),
            (INVOICES.replace("'issued'", "'status'"), "date_column"),
            (
                INVOICES.replace("= 'invoice'", "= 'invoices'"),
                "no table \"invoices\"",
            ),
            (INVOICES.replace("= 'invoice'", "= 'loose'"), "InnoDB"),
            (
                format!("{INVOICES}condition = 'state = 1'"),
                "condition of invoice.number",
            ),
            (format!("{INVOICES}{twin}"), "could put the same number"),
        ] {
            db.serialno().apply_with(file, &[]).refused(naming);
        }
        assert_eq!(a.texts("SELECT name FROM serialno_series"), ["next_serial"]);
    });
}

#[test]
fn a_number_that_outgrows_its_column_is_never_cut() {
    on_each(|db| {
        let a = db.connect();
        a.run("CREATE TABLE t (no CHAR(3)); INSERT INTO t VALUES ('A-9'); SET sql_mode = ''");
        db.serialno()
            .apply("[series.a]\nformat = 'A-{n}'\nattach = [{ table = 't', column = 'no' }]");
        for insert in ["INSERT", "INSERT IGNORE"] {
            a.refused(&format!("{insert} INTO t VALUES (NULL)"), "22001", "no");
        }
        assert_eq!(
            (a.texts("SELECT no FROM t").len(), a.peek("a")),
            (1, Some(9))
        );
    });
}
