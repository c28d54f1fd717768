//! `sync`, `rewind`, `void` and `forget-scope`.

use crate::chronological::{CHRONOLOGICAL, dated};
use crate::sources::as_source;
use serialno_tests::command::Serialno;
use serialno_tests::site::{Edition, INSERT, INVOICES, Site, fields, invoices_with};
use serialno_tests::{on_every_edition, wait_until};
use std::thread;

const KEY: &str = "invoice:1:2027";

fn void<'a>(key: &'a str, first: &'a str, last: &'a str, reason: &'a str) -> [&'a str; 6] {
    ["void", key, first, last, "--reason", reason]
}

fn voided(site: &Site) -> &'static str {
    site.pick("serialno.voided", "serialno_voided")
}

on_every_edition! {
    fn sync_catches_up_after_an_import_and_never_goes_back(site) {
        for (mode, site) in [("gapless", site), ("concurrent", &site.another())] {
            site.create_invoices();
            site.apply(&as_source(&invoices_with(&format!("mode = '{mode}'"), "")));
            site.next(KEY);
            site.serialno.ok(&["advance", "invoice:2:2027", "2000"]);
            site.run("INSERT INTO invoice (number, tenant) VALUES ('INV-2027-0900', 1), ('INV-2027-0009', 2), ('INV-2026-0004', 3)");
            // On the extension a counter that is yet to be made will start after its sources.
            let count = if site.edition == Edition::Extension { 1 } else { 2 };
            assert_eq!(site.check(), ["invoice:1:2027 behind", "invoice:3:2026 behind"][..count]);
            site.serialno.ok(&["sync", "invoice"]);
            assert_eq!(site.check(), [""; 0]);
            assert_eq!(["1:2027", "2:2027", "3:2026"].map(|key| site.next(&format!("invoice:{key}"))), [901, 2001, 5]);
        }
    }

    fn sync_of_one_scope_leaves_the_others(site) {
        site.create_invoices();
        site.apply(&as_source(INVOICES));
        site.run("INSERT INTO invoice (number, tenant) VALUES ('INV-2027-0009', 1), ('INV-2026-0004', 1), ('INV-2027-0005', 11)");
        site.serialno.ok(&["sync", "invoice", "--scope", "1"]);
        assert_eq!(site.counters(), ["invoice:1:2026 4", "invoice:1:2027 9"]);
        site.serialno.run(&["sync", "nope"]).refused("\"nope\"");
    }

    fn rewind_takes_back_a_corrected_typo(site) {
        site.invoices("");
        site.run("INSERT INTO invoice (tenant, number) VALUES (1, NULL), (1, 'INV-2027-0200'), (2, 'INV-2027-0300')");
        site.serialno.ok(&["rewind", KEY]);
        assert_eq!(site.peek(KEY), Some(200));
        site.run(&site.under("correcting", "UPDATE invoice SET number = 'INV-2027-0002' WHERE id = 2"));
        site.serialno.ok(&["rewind", KEY]);
        assert_eq!((site.invoice(), site.peek("invoice:2:2027")), ("INV-2027-0003".into(), Some(300)));

        site.run("DELETE FROM invoice");
        site.serialno.ok(&["rewind", KEY]);
        assert_eq!(site.invoice(), "INV-2027-0001");
    }

    fn rewind_stops_at_a_voided_number_and_at_a_copy(site) {
        let log = crate::audit::archive(site);
        site.invoices(&format!("{log}copies = true"));
        site.run("INSERT INTO invoice (tenant) VALUES (1), (1), (1), (1), (1); DELETE FROM invoice WHERE id > 1");
        site.run("INSERT INTO archive (number) VALUES ('INV-2027-0004')");
        site.serialno.ok(&void(KEY, "2", "3", "torn"));
        site.serialno.ok(&["rewind", KEY]);
        assert_eq!(site.peek(KEY), Some(4));
        site.run("DELETE FROM archive");
        site.serialno.ok(&["rewind", KEY]);
        assert_eq!(site.invoice(), "INV-2027-0004");
    }

    fn rewind_waits_for_an_uncommitted_row_and_then_counts_it(site) {
        site.invoices("");
        site.run(INSERT);
        site.serialno.ok(&["advance", KEY, "50"]);
        let writer = site.connect();
        writer.run(&format!("BEGIN; {INSERT}"));
        let serialno = Serialno::at(&site.url);
        let rewind = thread::spawn(move || serialno.ok(&["rewind", KEY]));
        wait_until("rewind to wait", || {
            assert!(!rewind.is_finished(), "rewind did not wait");
            site.someone_waits()
        });
        writer.run("COMMIT");
        rewind.join().unwrap();
        assert_eq!(site.invoice(), "INV-2027-0052");
    }

    fn rewind_is_refused_outside_gapless_mode_and_without_a_source(site) {
        site.create_invoices();
        site.apply(&format!("{}[series.bare]", invoices_with("mode = 'concurrent'", "")));
        site.run(&format!("{INSERT}; DELETE FROM invoice"));
        site.serialno.run(&["rewind", KEY]).refused("gapless");
        for key in ["bare", "plain"] {
            site.next(key);
            site.serialno.run(&["rewind", key]).refused("no source");
            assert_eq!(site.next(key), 2);
        }
    }

    fn a_voided_gap_shows_its_reason_and_is_no_finding(site) {
        site.invoices("");
        site.run("INSERT INTO invoice (number) VALUES (NULL), ('INV-2027-0008')");
        let reason = "the printer's \"jam\" \\ 号";
        site.serialno.ok(&void(KEY, "3", "4", reason));
        assert_eq!(site.audit("invoice"), ["gap 2 2 1", "void 3 4 2", "gap 5 7 3"].map(|it| format!("{KEY} {it}")));
        site.serialno.ok(&void(KEY, "2", "2", "a test"));
        site.serialno.ok(&void(KEY, "5", "7", "lost"));
        let report = site.serialno.ok(&["audit", "invoice", "--json"]);
        assert_eq!(fields(&report, &["problem", "reason"]), ["a test", reason, "lost"].map(|it| format!("void {it}")));
        assert!(site.serialno.ok(&["audit", "invoice"]).contains("lost"));
        let who = site.pick("session_user", "'root%'");
        let signed = format!("SELECT count(*) FROM {} WHERE voided_by LIKE {who} AND voided_at IS NOT NULL", voided(site));
        assert_eq!(site.int(&signed), 3);
    }

    fn only_issued_numbers_are_voided_and_only_with_a_reason(site) {
        site.invoices("");
        site.serialno.ok(&["advance", KEY, "5"]);
        for (arguments, naming) in [
            (void(KEY, "5", "6", "x"), "nothing above 5"),
            (void(KEY, "3", "2", "x"), "empty"),
            (void(KEY, "2", "3", " "), "reason"),
            (void("invoice:9:2027", "1", "1", "x"), "no such counter"),
        ] {
            site.serialno.run(&arguments).refused(naming);
        }
        assert_eq!(site.int(&format!("SELECT count(*) FROM {}", voided(site))), 0);
    }

    fn skip_records_the_numbers_that_it_passes_over(site) {
        site.invoices("");
        site.run(INSERT);
        site.serialno.ok(&["skip", "10", "invoice"]);
        assert_eq!(site.invoice(), "INV-2027-0012");
        assert_eq!(site.audit("invoice"), ["invoice:1:2027 void 2 11 10"]);
    }

    fn forget_scope_removes_one_tenants_counters_and_records(site) {
        site.invoices(CHRONOLOGICAL);
        site.run("INSERT INTO invoice (tenant, issued) VALUES (1, '2026-06-01'), (1, '2027-06-01'), (11, '2027-06-01')");
        site.run("DELETE FROM invoice");
        assert_eq!(["invoice:1:x:2027", "invoice:2027", "other:1"].map(|key| site.next(key)), [1; 3]);
        for key in [KEY, "invoice:11:2027"] {
            site.serialno.ok(&void(key, "1", "1", "left"));
        }
        site.serialno.ok(&["forget-scope", "invoice", "1"]);
        assert_eq!(site.counters(), ["invoice:11:2027 1", "invoice:1:x:2027 1", "invoice:2027 1", "other:1 1"]);
        assert_eq!(site.texts(&format!("SELECT v.key FROM {} v", voided(site))), ["invoice:11:2027"]);
        assert_eq!(site.invoice(), "INV-2027-0001");
        site.serialno.run(&["forget-scope", "nope", "1"]).refused("\"nope\"");
    }

    fn forgetting_a_scope_whose_rows_remain_never_repeats_their_numbers(site) {
        site.create_invoices();
        site.allow_repeats();
        site.apply(INVOICES);
        site.run(INSERT);
        // It may refuse, or the counter may come back from the rows.
        site.serialno.run(&["forget-scope", "invoice", "1"]);
        assert_eq!(site.invoice(), "INV-2027-0002");
    }

    fn copy_carries_voided_numbers_and_latest_days(site) {
        site.invoices(CHRONOLOGICAL);
        site.run(&format!("{}; DELETE FROM invoice", dated("2027-06-01")));
        site.serialno.ok(&void(KEY, "1", "1", "torn"));
        let copy = site.another();
        for _ in 0..2 {
            Serialno::at("").ok(&["copy", "--from", &site.url, "--to", &copy.url]);
        }
        copy.invoices(CHRONOLOGICAL);
        assert_eq!(fields(&copy.serialno.ok(&["audit", "invoice", "--json"]), &["first", "reason"]), ["1 torn"]);
        assert_eq!(copy.int(&format!("SELECT count(*) FROM {}", voided(site))), 1);
        copy.refused(&dated("2027-05-31"), "22023", "cannot follow");
    }
}
