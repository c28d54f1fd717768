//! What is particular to MySQL in attached columns.

use serialno_tests::mysql::on_each;
use serialno_tests::site::{INVOICES, Site};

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
        assert_eq!(a.rows("SHOW TRIGGERS").len(), 2);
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
        let definers =
            "SELECT definer FROM information_schema.triggers WHERE trigger_schema = DATABASE()";
        assert_eq!(a.texts(definers), vec![format!("{owner}@%"); 2]);
        a.run("INSERT INTO invoice () VALUES ()");
        assert_eq!(a.numbers(), ["INV-2027-0001"]);
    });
}
