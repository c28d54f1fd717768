//! `audit` and `check`.

use crate::json;
use crate::site::{INVOICE_TABLE, INVOICES};
use serde_json::json;
use serialno_tests::command::Serialno;
use serialno_tests::mysql::on_each;

/// The subject and status of each finding of `check`.
pub fn findings(serialno: &Serialno) -> Vec<String> {
    let report = json(&serialno.run(&["check", "--quiet", "--json"]).exits(1));
    let line = |it: &serde_json::Value| {
        [&it["subject"], &it["status"]]
            .map(|it| it.as_str().unwrap())
            .join(" ")
    };
    report.as_array().unwrap().iter().map(line).collect()
}

on_both_engines! {
    fn audit_finds_gaps_repeats_and_numbers_ahead(site) {
        site.sql(INVOICE_TABLE);
        site.serialno.apply(INVOICES);
        site.sql("INSERT INTO invoice (tenant_id) VALUES (1), (1), (1), (1), (2)");
        assert_eq!(site.serialno.ok(&["audit", "invoice", "--json"]), "[]\n");
        site.serialno.ok(&["check"]);

        site.sql("DELETE FROM invoice WHERE number IN ('INV-2027-0002', 'INV-2027-0003')");
        site.sql("INSERT INTO invoice (tenant_id, number) VALUES (1, 'INV-2027-0004'), (2, 'INV-2027-0009')");
        assert_eq!(
            json(&site.serialno.run(&["audit", "invoice", "--json"]).exits(1)),
            json!([
                { "key": "invoice:1:2027", "problem": "gap", "first": 2, "last": 3, "count": 2 },
                { "key": "invoice:1:2027", "problem": "repeat", "first": 4, "last": 4, "count": 2 },
                { "key": "invoice:2:2027", "problem": "ahead", "first": 9, "last": 9, "count": 1 },
            ]),
        );
        assert_eq!(findings(&site.serialno), ["invoice:2:2027 behind"]);
        site.serialno.run(&["audit", "nope"]).refused("\"nope\"");
    }

    fn check_says_what_is_left_and_finds_low_and_stuck_counters(site) {
        site.serialno.apply("[series.finite]\nmax = 100\n[series.ring]\nmax = 100\ncycle = true");
        site.sql(&format!("INSERT INTO {} VALUES ('finite', 90, 1), ('ring', 99, 1)", site.sequence));
        let first = json(&site.serialno.ok(&["check", "--json"]))[0].take();
        assert_eq!((&first["remaining"], &first["percent_left"]), (&json!(10), &json!(10.0)));
        assert_eq!(site.serialno.ok(&["check", "--quiet"]), "no finding\n");
        site.serialno.run(&["check", "--min-left", "11"]).exits(1);

        site.next("finite");
        site.sql(&format!("INSERT INTO {} VALUES ('', 5, -1), ('plain', 999000, 1), ('still', 5, 0)", site.sequence));
        assert_eq!(findings(&site.serialno), [" step", "finite low", "plain low", "still step"]);
    }
}

#[test]
fn on_mysql_check_finds_what_has_been_lost_or_changed() {
    on_each(|db| {
        let (a, serialno) = (db.connect(), db.serialno());
        a.run(INVOICE_TABLE);
        let owner = db.user("owner", "ALL");
        serialno.apply_with(INVOICES, &["--definer", &owner]).ok();
        a.run("INSERT INTO invoice (number) VALUES ('INV-2020-0001')");
        a.run(&format!(
            "DROP TRIGGER {}; DROP USER {owner}",
            a.texts("SHOW TRIGGERS")[0]
        ));
        a.run("ALTER FUNCTION next_serial COMMENT 'serialno 0.0.1 0'");
        a.run("UPDATE serialno_series SET time_zone = 'Mars/Olympus' WHERE name = 'next_serial'");
        let expected = [
            "replacement of function next_serial pending",
            "next_serial zone",
            "invoice.number trigger",
            "invoice definer",
            "invoice:1:2020 behind",
        ];
        assert_eq!(findings(&serialno), expected);
        a.run("DROP TABLE invoice");
        assert_eq!(findings(&serialno).last().unwrap(), "invoice unreadable");
    });
}
