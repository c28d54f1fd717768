//! Weeks, padded scopes, other bases, mod 97 and fixed offsets, in calls and in attached columns.

use crate::tenants::next_number;
use serialno_tests::on_every_edition;
use serialno_tests::site::{INVOICES, Site};

fn file(format: &str, reset: &str) -> String {
    INVOICES
        .replace("INV-{YYYY}-{n:4}", format)
        .replace("yearly", reset)
}

fn attach(site: &Site, file: &str) {
    site.create_invoices();
    site.apply(file);
}

on_every_edition! {
    fn a_week_runs_across_new_year(site) {
        attach(site, &file("{GGGG}W{WW}-{n:2}", "weekly"));
        site.run("INSERT INTO invoice (issued) VALUES ('2026-12-27'), ('2026-12-28'), ('2027-01-03'), ('2027-01-04')");
        assert_eq!(site.numbers(), ["2026W52-01", "2026W53-01", "2026W53-02", "2027W01-01"]);
        assert_eq!(site.counters(), ["invoice:1:2026W52 1", "invoice:1:2026W53 2", "invoice:1:2027W01 1"]);
        assert_eq!(site.audit("invoice"), [""; 0]);
        assert_eq!(site.next("invoice:1:2026W53"), 3);
        site.fails("SELECT next_sequence('invoice:1:2027W53')", "22023");
    }

    fn each_format_goes_on_from_the_rows_and_follows_an_import(site) {
        for (format, reset, [held, next, imported, last], strangers) in [
            ("{GG}{WW}-{n:2}", "weekly", ["2653-07", "2653-08", "2653-20", "2653-21"], ["2753-90", "2654-90"]),
            ("{YY}{DDD}-{n}", "daily", ["27002-7", "27002-8", "27002-20", "27002-21"], ["27366-90", "2702-90"]),
            ("{MON}{YY}-{n}", "monthly", ["JAN27-7", "JAN27-8", "JAN27-20", "JAN27-21"], ["Jan27-90", "ANF27-90"]),
            ("{MON}/{YY}/{n}", "yearly", ["MAY/27/7", "JAN/27/8", "DEC/27/20", "JAN/27/21"], ["MAI/27/90", "05/27/90"]),
            ("X{n:3:hex}", "never", ["XA09", "XA0A", "XAFF", "XB00"], ["Xfff", "X0FFF"]),
            ("{n:2:base36}", "never", ["AZ", "B0", "YZ", "Z0"], ["zz", "Z"]),
            ("{scope:3}{n:2}", "never", ["00107", "00108", "00199", "001100"], ["001", "001x9"]),
            ("{n:4}{mod97}", "never", ["000777", "000874", "002038", "002135"], ["009000", "009023"]),
        ] {
            let site = site.another();
            site.create_invoices();
            let insert = |number: &str| site.run(&format!("INSERT INTO invoice (number) VALUES ('{number}')"));
            [held, strangers[0]].into_iter().for_each(insert);
            site.apply(&file(format, reset));
            assert_eq!(site.invoice(), next);
            [imported, strangers[1]].into_iter().for_each(insert);
            assert_eq!(site.invoice(), last);
            site.run(&format!("DELETE FROM {}", site.sequence()));
            site.serialno.ok(&["sync", "invoice"]);
            assert_ne!(site.invoice(), last);
        }
    }

    fn the_width_of_a_number_with_letters_is_its_end(site) {
        site.apply("[series.invoice]\nformat = 'A{n:1:hex}'\nstart = 15");
        assert_eq!(site.text(&next_number("", "2027-01-02")), "AF");
        site.fails(&next_number("", "2027-01-02"), "2200H");
        assert!(site.apply("[series.invoice]\nformat = 'A{n:1:hex}'\nstart = 15").contains("up to date"));
        site.refuses("[series.invoice]\nformat = 'A{n:1:hex}'\nstart = 15\nmax = 16", "above 15");
        site.apply("[series.invoice]\nformat = 'A{n:2:hex}'\nstart = 15");
        assert_eq!(site.text(&next_number("", "2027-01-02")), "A10");
        site.refuses("[series.invoice]\nformat = 'A{n:2}'\nstart = 15", "could print again");
        site.apply("[series.invoice]\nformat = 'B{n:2}'\nstart = 15");
        assert_eq!(site.text(&next_number("", "2027-01-02")), "B17");
    }

    fn a_scope_that_would_print_like_another_is_refused(site) {
        attach(site, &file("{scope:2}{n}", "never"));
        site.refused(&next_number("07", "2027-01-02"), "22023", "starts with a zero");
        site.refused(&next_number("123", "2027-01-02"), "22023", "longer than 2");
        site.refused("INSERT INTO invoice (tenant) VALUES (0)", "22023", "starts with a zero");
        site.refused("INSERT INTO invoice (tenant) VALUES (123)", "22023", "longer than 2");
        assert_eq!(site.counters(), [""; 0]);
        site.apply(&file("{scope:2}-{n}", "never"));
        site.run("INSERT INTO invoice (tenant) VALUES (123), (7)");
        assert_eq!(site.numbers(), ["123-1", "07-1"]);
    }

    fn a_format_that_could_repeat_is_refused(site) {
        site.create_invoices();
        for (format, reset, reason) in [
            ("{YYYY}W{WW}-{n}", "weekly", "same text twice"),
            ("{GGGG}-{n}", "yearly", "same text twice"),
            ("{scope}{n:4:hex}", "never", "where the scope and the number meet"),
            ("{n:4:base36}{luhn}", "never", "cannot check the letters"),
        ] {
            site.refuses(&file(format, reset), reason);
        }
    }

    fn a_fixed_offset_counts_east_of_utc(site) {
        for (zone, before, after) in [
            ("+08:00", "2026-12-31 15:59:59Z", "2026-12-31 16:00:00Z"),
            ("-03:30", "2027-01-01 03:29:59Z", "2027-01-01 03:30:00Z"),
            ("+14:00", "2026-12-31 09:59:59Z", "2026-12-31 10:00:00Z"),
        ] {
            site.apply(&format!("[series.invoice]\nformat = '{{YYYY}}-{{n}}'\nreset = 'yearly'\ntime_zone = '{zone}'"));
            assert_eq!([before, after].map(|at| site.text(&next_number(zone, at))), ["2026-1", "2027-1"]);
        }
        for zone in ["+8", "08:00", "+14:01", "UTC+8"] {
            site.refuses(&format!("[series.invoice]\nreset = 'yearly'\ntime_zone = '{zone}'"), zone);
        }
    }
}
