//! `check`.

use serde_json::json;
use serialno_tests::command::json;
use serialno_tests::on_every_edition;
use serialno_tests::site::INVOICES;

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
}
