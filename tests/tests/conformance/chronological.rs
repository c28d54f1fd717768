//! Numbers that must follow the order of their rows' dates.

use serialno_tests::on_every_edition;
use serialno_tests::site::{AT_COMMIT, POSTED, fields, invoices_with};

pub const CHRONOLOGICAL: &str = "chronological = true\n";

pub fn dated(day: &str) -> String {
    format!("INSERT INTO invoice (issued) VALUES ('{day}')")
}

on_every_edition! {
    fn a_row_dated_before_its_counters_latest_is_refused(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(&format!("{CHRONOLOGICAL}{POSTED}")));
            site.run(&dated("2027-03-10"));
            site.refused(&dated("2027-03-09"), "22023", "cannot follow");
            site.run(&format!("BEGIN; {}; ROLLBACK", dated("2027-09-01")));
            site.run(&site.ignoring("invoice (id, issued) VALUES (1, '2027-09-01')"));
            site.run(&dated("2027-03-10"));
            site.run(&dated("2026-12-31"));
            site.run("INSERT INTO invoice (tenant, issued, status) VALUES (2, '2027-01-01', 'posted'), (1, '2027-01-01', 'draft')");
            site.refused("UPDATE invoice SET status = 'posted'", "22023", "cannot follow");
            site.run("UPDATE invoice SET status = 'posted', issued = '2027-03-11' WHERE status = 'draft'");
            assert_eq!(site.serials(), [1, 2, 1, 1, 3]);
            assert_eq!(site.audit("invoice"), [""; 0]);
        });
    }

    fn a_retry_of_an_earlier_row_is_no_refusal(site) {
        site.invoices(CHRONOLOGICAL);
        site.run("INSERT INTO invoice (id, issued) VALUES (1, '2027-03-01'), (2, '2027-03-10')");
        site.fails("INSERT INTO invoice (id, issued) VALUES (1, '2027-03-01')", site.duplicate());
        site.run(&site.ignoring("invoice (id, issued) VALUES (1, '2027-03-01')"));
        site.run(&site.upsert("invoice (id, issued) VALUES (1, '2027-03-01')", &["number", "issued"]));
        assert_eq!(site.serials(), [1, 2]);
    }

    fn the_latest_day_comes_from_old_rows_and_own_numbers_too(site) {
        site.create_invoices();
        site.run("INSERT INTO invoice (number, issued) VALUES ('INV-2027-0001', '2027-03-10')");
        site.apply(&invoices_with("", CHRONOLOGICAL));
        site.refused(&dated("2027-03-09"), "22023", "cannot follow");
        site.run("INSERT INTO invoice (number, issued) VALUES ('INV-2027-0002', '2027-05-01')");
        site.refused(&dated("2027-04-30"), "22023", "cannot follow");
        site.run(&dated("2027-05-01"));
        assert_eq!(site.serials(), [1, 2, 3]);
    }

    fn a_row_that_waits_for_a_later_one_is_refused_once_that_commits(site) {
        site.invoices(CHRONOLOGICAL);
        site.run(&dated("2027-03-01"));
        let other = site.connect();
        other.run("BEGIN; SELECT count(*) FROM invoice");
        site.run(&format!("BEGIN; {}", dated("2027-03-10")));
        let earlier = other.start_blocked(&dated("2027-03-05"));
        site.run("COMMIT");
        earlier.finish().refused("22023", "cannot follow");
    }

    #[needs(at_commit)]
    fn the_rows_of_one_commit_are_numbered_in_date_order(site) {
        site.invoices(&format!("{CHRONOLOGICAL}{AT_COMMIT}"));
        site.run(&format!("BEGIN; {}; COMMIT", ["2027-03-10", "2027-03-01", "2027-03-10", "2027-03-05"].map(dated).join("; ")));
        assert_eq!(site.serials(), [3, 1, 4, 2]);
    }

    fn only_a_gapless_series_can_be_chronological(site) {
        site.create_invoices();
        let concurrent = invoices_with("mode = 'concurrent'", CHRONOLOGICAL);
        site.refuses(&concurrent, "gapless");
        site.apply(&invoices_with("", CHRONOLOGICAL));
        site.refuses(&concurrent, "gapless");
    }

    fn audit_finds_rows_out_of_order_only_in_a_chronological_attachment(site) {
        site.invoices("");
        site.run(&["2027-03-01", "2027-03-10", "2027-03-05", "2027-03-11"].map(dated).join("; "));
        assert_eq!(site.audit("invoice"), [""; 0]);
        site.apply(&invoices_with("", CHRONOLOGICAL));
        let report = site.serialno.run(&["audit", "invoice", "--json"]).exits(1);
        assert_eq!(fields(&report, &["key", "problem", "last"]), ["invoice:1:2027 out_of_order 3"]);
    }
}
