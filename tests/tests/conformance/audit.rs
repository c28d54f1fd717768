//! `audit`.

use crate::sources::as_source;
use serde_json::json;
use serialno_tests::command::json;
use serialno_tests::on_every_edition;
use serialno_tests::site::{INSERT, INVOICES, POSTED, Site, invoices_with};

/// Creates a table like that of invoices, and returns the lines that make it a source.
pub fn archive(site: &Site) -> String {
    site.run("CREATE TABLE archive (number varchar(20), tenant int DEFAULT 1)");
    "\n[[series.invoice.source]]\ntable = 'archive'\ncolumn = 'number'\nscope_column = 'tenant'\n"
        .into()
}

on_every_edition! {
    fn gaps_repeats_and_numbers_ahead_are_found_for_each_counter(site) {
        site.invoices(&archive(site));
        site.run(&format!("INSERT INTO invoice (tenant) VALUES {}", ["(1), (2), (3)"; 10].join(", ")));
        assert_eq!(site.serialno.ok(&["audit", "invoice", "--json"]), "[]\n");
        assert_eq!(site.check(), [""; 0]);

        site.run("DELETE FROM invoice WHERE tenant = 1 AND right(number, 2) IN ('01', '04', '05', '10')");
        site.run("INSERT INTO invoice (tenant, number) VALUES (2, 'INV-2027-3'), (2, 'other')");
        site.run("INSERT INTO archive VALUES ('INV-2027-0020', 2), ('INV-2027-0031', 2)");
        site.run("SELECT next_number('invoice', '', '2026-01-01')");
        assert_eq!(
            site.audit("invoice"),
            [
                "invoice:1:2027 gap 1 1 1",
                "invoice:1:2027 gap 4 5 2",
                "invoice:1:2027 gap 10 10 1",
                "invoice:2026 gap 1 1 1",
                "invoice:2:2027 repeat 3 3 2",
                "invoice:2:2027 ahead 20 31 2",
            ],
        );
        assert_eq!(
            json(&site.serialno.run(&["audit", "invoice", "--json"]).exits(1))[1],
            json!({ "key": "invoice:1:2027", "problem": "gap", "first": 4, "last": 5, "count": 2, "reason": null }),
        );
        assert_eq!(site.check(), ["invoice:2:2027 behind"]);
        site.serialno.run(&["audit", "nope"]).refused("\"nope\"");
    }

    fn a_gap_is_a_finding_only_in_a_gapless_series(site) {
        site.create_invoices();
        site.apply(&as_source(&invoices_with("mode = 'concurrent'", "")));
        site.next("invoice:1:2027");
        site.run("INSERT INTO invoice (number) VALUES (next_number('invoice', 1, '2027-01-02'))");
        assert_eq!(site.audit("invoice"), [""; 0]);
        site.run("INSERT INTO invoice (number) VALUES ('INV-2027-0005')");
        assert_eq!(site.audit("invoice"), ["invoice:1:2027 ahead 5 5 1"]);
    }

    fn sources_and_formats_are_audited_together(site) {
        site.invoices("");
        site.run(INSERT);
        let file = INVOICES.replace("INV-{YYYY}-{n:4}", "R{YY}/{n}");
        site.apply(&file);
        assert_eq!(site.invoice(), "R27/2");
        site.apply(&(file + &archive(site)));
        site.run("INSERT INTO archive (number) VALUES ('INV-2027-0001')");
        assert_eq!(site.audit("invoice"), ["invoice:1:2027 repeat 1 1 2"]);
        site.run("DELETE FROM invoice WHERE id = 1");
        assert_eq!(site.audit("invoice"), [""; 0]);
    }

    fn a_gap_between_held_numbers_is_reported_whatever_the_start(site) {
        site.invoices("");
        site.run("INSERT INTO invoice (tenant) VALUES (1), (1), (1); DELETE FROM invoice WHERE id = 2");
        site.apply(&invoices_with("start = 100", ""));
        assert_eq!(site.audit("invoice"), ["invoice:1:2027 gap 2 2 1"]);
    }

    fn numbers_from_different_periods_of_an_earlier_reset_are_no_repeats(site) {
        site.create_invoices();
        let file = INVOICES.replace("INV-{YYYY}-{n:4}", "ZK-{YYYY}{MM}-{n:3}");
        site.apply(&file.replace("yearly", "monthly"));
        site.run("INSERT INTO invoice (issued) VALUES ('2027-01-05'), ('2027-01-06'), ('2027-02-05')");
        let moved = file.replace("series.invoice", "series.endless").replace("yearly", "never");
        site.serialno.apply_with(format!("{}{moved}", file.replace("yearly", "monthly").split("[[").next().unwrap()), &["--prune"]).ok();
        assert_eq!(site.invoice(), "ZK-202701-003");
        assert_eq!(site.audit("endless"), [""; 0]);
        site.run("INSERT INTO invoice (number) VALUES ('ZK-202701-0003')");
        assert_eq!(site.audit("endless"), ["endless:1 repeat 3 3 2"]);
    }

    fn a_source_of_copies_counts_for_the_highest_number_and_never_as_a_repeat(site) {
        let log = archive(site);
        site.run("INSERT INTO archive (number) VALUES ('INV-2027-0001'), ('INV-2027-0001')");
        site.invoices(&format!("{log}copies = true"));
        assert_eq!(site.invoice(), "INV-2027-0002");
        site.run("INSERT INTO invoice (number) VALUES ('INV-2027-0001'); INSERT INTO archive (number) VALUES ('INV-2027-0002')");
        assert_eq!(site.audit("invoice"), [""; 0]);
        site.run("INSERT INTO archive (number) VALUES ('INV-2027-0007')");
        assert_eq!(site.check(), ["invoice:1:2027 behind"]);
    }

    fn a_draft_is_not_unnumbered(site) {
        site.invoices(POSTED);
        site.run("INSERT INTO invoice (status) VALUES ('draft'), (NULL)");
        assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
    }
}
