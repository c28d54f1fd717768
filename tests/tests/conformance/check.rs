//! `check`.

use serde_json::json;
use serialno_tests::command::json;
use serialno_tests::on_every_edition;
use serialno_tests::site::{INVOICES, serial};

on_every_edition! {
    fn check_says_what_is_left_and_finds_low_and_stuck_counters(site) {
        site.apply("[series.finite]\nmax = 100\n[series.ring]\nmax = 100\ncycle = true");
        site.run(&format!("INSERT INTO {} VALUES ('finite', 90, 1), ('ring', 99, 1)", site.sequence()));
        let first = json(&site.serialno.ok(&["check", "--json"]))[0].take();
        assert_eq!((&first["remaining"], &first["percent_left"]), (&json!(10), &json!(10.0)));
        assert_eq!(site.serialno.ok(&["check", "--quiet"]), "no finding\n");
        site.serialno.run(&["check", "--min-left", "11"]).exits(1);

        site.next("finite");
        site.run(&format!("INSERT INTO {} VALUES ('', 5, -1), ('plain', 999000, 1), ('still', 5, 0)", site.sequence()));
        assert_eq!(site.check(), [" step", "finite low", "plain low", "still step"]);
    }

    #[needs(mysql)]
    fn check_finds_what_has_been_lost_or_changed(site) {
        site.create_invoices();
        let owner = site.mysql_database().user("owner", "ALL");
        site.serialno.apply_with(INVOICES, &["--definer", &owner]).ok();
        for trigger in site.rows("SHOW TRIGGERS").iter().filter(|it| it[1] == "INSERT") {
            site.run(&format!("DROP TRIGGER {}", trigger[0]));
        }
        site.run(&format!("INSERT INTO invoice (number) VALUES ('INV-2020-0001'); DROP USER {owner}"));
        site.run("ALTER FUNCTION next_serial COMMENT 'serialno 0.0.1 0'");
        site.run("UPDATE serialno_series SET time_zone = 'Mars/Olympus' WHERE name = 'next_serial'");
        let expected = [
            "replacement of function next_serial pending",
            "next_serial zone",
            "invoice.number trigger",
            "invoice definer",
            "invoice:1:2020 behind",
        ];
        assert_eq!(site.check(), expected);
        site.run("DROP TABLE invoice");
        assert_eq!(site.check().last().unwrap(), "invoice unreadable");
    }

    fn a_series_that_its_rows_have_used_up_is_a_finding(site) {
        site.run("CREATE TABLE t (no varchar(6)); INSERT INTO t VALUES ('999999')");
        site.apply("[series.s]\nformat = '{n:6}'\nmax = 999999\nattach = [{ table = 't', column = 'no' }]");
        site.refused("INSERT INTO t VALUES (NULL)", "2200H", "\"s\"");
        assert_eq!(site.check(), ["s low"]);
        site.serialno.run(&["check", "--min-left", "0"]).exits(1);
    }

    fn a_column_that_its_next_number_outgrows_is_a_finding(site) {
        site.run("CREATE TABLE t (no varchar(3)); INSERT INTO t VALUES ('A-9')");
        site.apply("[series.s]\nformat = 'A-{n}'\nattach = [{ table = 't', column = 'no' }]");
        site.fails("INSERT INTO t VALUES (NULL)", "22001");
        site.serialno.run(&["check"]).exits(1);
    }

    fn each_missing_or_disabled_trigger_is_a_finding_that_apply_mends(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            let harms = site.texts(site.pick(
                "SELECT format(harm, tgname) FROM pg_trigger, unnest(ARRAY[
                     'ALTER TABLE invoice DISABLE TRIGGER %I', 'ALTER TABLE invoice ENABLE REPLICA TRIGGER %I', 'DROP TRIGGER %I ON invoice']) harm
                 WHERE tgrelid = 'invoice'::regclass",
                "SELECT CONCAT('DROP TRIGGER `', trigger_name, '`') FROM information_schema.triggers WHERE event_object_schema = DATABASE()",
            ));
            for (count, harm) in (1..).zip(harms) {
                site.run(&harm);
                assert_eq!(site.check(), ["invoice.number trigger"], "{harm}");
                site.apply(&way.invoices(""));
                assert_eq!(serial(&site.invoice()), count, "{harm}");
            }
            assert_eq!(site.check(), [""; 0]);
        });
    }
}
