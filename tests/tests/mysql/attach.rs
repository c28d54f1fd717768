//! What is particular to MySQL in attached columns.

use serialno_tests::mysql::{Distribution, Server, on_each, on_each_private};
use serialno_tests::site::{INSERT, INVOICES, Site};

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
fn a_renamed_table_goes_on_and_apply_follows_a_renamed_column() {
    on_each(|db| {
        let a = Site::on_mysql(db);
        a.create_invoices();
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
        assert_eq!(a.rows("SHOW TRIGGERS").len(), 4);
    });
}

#[test]
fn apply_brings_back_a_dropped_trigger_and_changes_the_definer() {
    on_each(|db| {
        let a = Site::on_mysql(db);
        a.create_invoices();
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
        let definers = "SELECT definer FROM information_schema.triggers WHERE event_object_schema = DATABASE()";
        assert_eq!(a.texts(definers), vec![format!("{owner}@%"); 4]);
        a.run("INSERT INTO invoice () VALUES ()");
        assert_eq!(a.numbers(), ["INV-2027-0001"]);
    });
}

#[test]
fn a_table_that_takes_the_name_of_an_attached_one_is_attached_in_its_place() {
    on_each(|db| {
        let site = Site::on_mysql(db);
        site.invoices("");
        site.run(INSERT);
        site.run(
            "CREATE TABLE copy LIKE invoice; INSERT INTO copy SELECT * FROM invoice;
             RENAME TABLE invoice TO old, copy TO invoice",
        );
        assert_eq!(
            site.check(),
            ["invoice.number trigger", "old.number trigger"]
        );
        site.apply(INVOICES);
        assert_eq!(site.apply(INVOICES), "up to date\n");
        assert_eq!(site.check(), [""; 0]);
        assert_eq!(site.invoice(), "INV-2027-0002");
        assert_eq!(site.rows("SHOW TRIGGERS LIKE 'old'").len(), 0);
    });
}

#[test]
fn a_server_that_ignores_the_case_of_names_attaches_a_table_once() {
    // MySQL takes this setting only when its data directory is made.
    let mariadb = Distribution::all().iter().filter(|it| it.is_mariadb());
    for distribution in mariadb {
        let db = Server::start(distribution, &["--lower-case-table-names=1"]).database();
        let site = Site::on_mysql(&db);
        site.create_invoices();
        let file = INVOICES.replace("table = 'invoice'", "table = 'Invoice'");
        site.apply(&file);
        for _ in 0..2 {
            assert_eq!(site.apply(&file), "up to date\n");
        }
        assert_eq!(site.rows("SHOW TRIGGERS").len(), 4);
        assert_eq!(site.invoice(), "INV-2027-0001");
    }
}

#[test]
fn every_moment_of_a_replacement_numbers_each_row_once() {
    on_each(|db| {
        let site = Site::on_mysql(db);
        site.invoices("own_numbers = 'refuse'");
        let query = "SELECT trigger_name, action_timing, event_manipulation, action_statement
            FROM information_schema.triggers WHERE event_object_schema = DATABASE() ORDER BY 2, 3 DESC";
        let old = site.rows(query);
        let stem = old[0][0].rsplit_once('_').expect("a stem").0;
        let creations = old.iter().map(|it| {
            let [name, timing, event, body] = &it[..] else {
                panic!("{it:?}");
            };
            let new = |text: &str| text.replace(stem, "serialno_0123456789abcdef_0000");
            let (new_name, body) = (new(name), new(body));
            format!("CREATE TRIGGER {new_name} {timing} {event} ON invoice FOR EACH ROW PRECEDES {name} {body}")
        });
        let removals = old.iter().rev().map(|it| format!("DROP TRIGGER {}", it[0]));
        for (round, step) in (1..).zip(creations.chain(removals)) {
            site.run(&step);
            site.run("INSERT INTO invoice (tenant) VALUES (1), (1)");
            site.run(&site.ignoring("invoice (id) VALUES (1)"));
            site.run(&site.upsert("invoice (id) VALUES (1)", &["number"]));
            assert_eq!(site.serials(), Vec::from_iter(1..=2 * round), "{step:.80}");
            assert_eq!(site.peek("invoice:1:2027"), Some(2 * round), "{step:.80}");
        }
    });
}

#[test]
fn new_triggers_keep_the_definer_and_the_place_of_the_old() {
    on_each(|db| {
        let site = Site::on_mysql(db);
        site.create_invoices();
        let owner = db.user("owner", "ALL");
        site.serialno
            .apply_with(INVOICES, &["--definer", &owner])
            .ok();
        site.run("CREATE TRIGGER later BEFORE INSERT ON invoice FOR EACH ROW SET NEW.status = RIGHT(NEW.number, 4)");
        site.apply(&INVOICES.replace("INV-", "R-"));
        site.run(INSERT);
        assert_eq!(
            site.texts("SELECT number, status FROM invoice"),
            ["R-2027-0001", "0001"]
        );
        let definers = "SELECT DISTINCT definer FROM information_schema.triggers
            WHERE event_object_schema = DATABASE() AND trigger_name <> 'later'";
        assert_eq!(site.texts(definers), [format!("{owner}@%")]);
    });
}

#[test]
fn an_insert_still_reports_its_own_id() {
    on_each(|db| {
        let site = Site::on_mysql(db);
        site.invoices("");
        let session = db.connect();
        for (rows, id) in [
            ("() VALUES ()", 1),
            ("(id) VALUES (50)", 50),
            ("() VALUES (), ()", 51),
        ] {
            session.run(&format!("INSERT INTO invoice {rows}"));
            assert_eq!(session.client().last_insert_id(), id, "{rows}");
        }
        assert_eq!(session.int("SELECT LAST_INSERT_ID()"), 51);
    });
}

#[test]
fn inserts_that_create_a_counter_and_roll_back_again_and_again_do_not_deadlock() {
    on_each(|db| {
        Site::on_mysql(db).invoices("");
        let twice = format!("BEGIN; {INSERT}; {INSERT}; SELECT MAX(number) FROM invoice; ROLLBACK");
        db.clients(8, |_, session| {
            (0..20).for_each(|_| assert_eq!(session.text(&twice), "INV-2027-0002"));
        });
    });
}

#[test]
fn a_row_like_the_last_statements_is_numbered_under_its_own_settings() {
    on_each_private(&[], |server| {
        let site = Site::on_mysql(&server.database());
        site.run(
            "CREATE TABLE t (id SERIAL, no VARCHAR(20) UNIQUE);
             CREATE TABLE u (id SERIAL, no VARCHAR(20) UNIQUE, at TIMESTAMP NULL);
             INSERT INTO t (no) VALUES ('t2026-1'); INSERT INTO u (no) VALUES ('u2026-1')",
        );
        let series = |name: &str, date: &str| {
            format!(
                "[series.{name}]\nformat = '{name}{{YYYY}}-{{n}}'\nreset = 'yearly'
                 attach = [{{ table = '{name}', column = 'no'{date} }}]\n"
            )
        };
        site.apply(&(series("t", "") + &series("u", ", date_column = 'at'")));
        let (t, u) = (
            "INSERT INTO t () VALUES ()",
            "INSERT INTO u (at) VALUES ('2026-12-31 23:30')",
        );
        // The fractions are those of the last second of 2026.
        let at = |moment: &str, sql: &str| format!("SET timestamp = {moment}; {sql}");
        let late = |tenth: u8, sql: &str| at(&format!("1798761599.{tenth}"), sql);
        site.run(&[late(1, t), late(2, t)].join(";"));
        site.run(&late(3, &site.under("restoring", t)));
        site.run(&late(4, &format!("SET @serialno_restoring = NULL; {t}")));
        site.refused(
            &late(5, &format!("SET GLOBAL read_only = ON; {t}")),
            "25006",
            "read-only",
        );
        site.run(&late(6, &format!("SET GLOBAL read_only = OFF; {t}")));
        site.run(&at("1798761600", t));
        site.run(&late(1, &format!("SET time_zone = '+00:00'; {u}")));
        site.run(&late(2, &format!("SET time_zone = '-05:00'; {u}")));
        assert_eq!(
            site.texts("SELECT no FROM t ORDER BY id; SELECT no FROM u ORDER BY id")
                .join(" "),
            "t2026-1 t2026-2 t2026-3 NULL t2026-4 t2026-5 t2027-1 u2026-1 u2026-2 u2027-1"
        );
    });
}

#[test]
fn a_read_only_server_numbers_no_row() {
    on_each_private(&[], |server| {
        let site = Site::on_mysql(&server.database());
        site.invoices("");
        site.run(&format!("{INSERT}; SET GLOBAL read_only = 1"));
        site.refused(INSERT, "25006", "read-only");
    });
}

#[test]
fn a_text_that_an_earlier_format_cannot_read_raises_no_error() {
    on_each(|db| {
        let site = Site::on_mysql(db);
        site.create_invoices();
        for format in ["R{YY}{MM}/{n}", "{YYYY}.{n:3}{luhn}", "INV-{YYYY}-{n:4}"] {
            site.apply(&INVOICES.replace("INV-{YYYY}-{n:4}", format));
            site.run(INSERT);
        }
        site.run(
            "INSERT INTO invoice (number) VALUES ('other text'), ('INV-2027-0023'), ('R2701/30')",
        );
        site.run("UPDATE invoice SET issued = '2027-01-20'");
        assert_eq!(site.invoice(), "INV-2027-0031");
    });
}
