//! `backfill`, and the rows that wait for it.

use serialno_tests::site::{INSERT, INVOICES, POSTED, Site, fields};
use serialno_tests::{assert_distinct, at_once, on_every_edition, wait_until};
use std::thread;

fn backfill(order: &str) -> [&str; 5] {
    ["backfill", "invoice", "number", "--order-by", order]
}

fn old_rows(site: &Site, count: usize) {
    site.create_invoices();
    site.load("invoice (tenant)", &"1\n".repeat(count));
    site.apply(INVOICES);
}

on_every_edition! {
    fn backfill_numbers_the_rows_that_are_due_in_the_order_given(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.run("INSERT INTO invoice (tenant, issued, status, number) VALUES
                        (1, '2027-03-01', 'posted', NULL), (1, '2027-01-01', 'posted', ''), (1, '2027-01-01', 'draft', NULL),
                        (2, '2027-02-01', 'posted', NULL), (1, '2027-01-01', 'posted', NULL), (1, '2026-05-05', 'posted', NULL),
                        (1, '2027-01-01', 'posted', 'by hand')");
            site.apply(&way.invoices(&format!("{POSTED}own_numbers = 'refuse'")));
            for _ in 0..2 {
                site.serialno.ok(&backfill("issued,id"));
                assert_eq!(
                    site.numbers(),
                    ["INV-2027-0003", "INV-2027-0001", "NULL", "INV-2027-0001", "INV-2027-0002", "INV-2026-0001", "by hand"],
                );
            }
            assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
        });
    }

    fn old_rows_are_unnumbered_findings_until_backfill_goes_on_after_the_new_ones(site) {
        old_rows(site, 2000);
        site.run("UPDATE invoice SET status = 'paid' WHERE id = 7");
        assert_eq!(site.invoice(), "INV-2027-0001");
        let report = site.serialno.run(&["audit", "invoice", "--json"]).exits(1);
        assert_eq!(fields(&report, &["problem", "count"]), ["unnumbered 2000"]);
        let report = site.serialno.run(&["check", "--quiet", "--json"]).exits(1);
        assert_eq!(fields(&report, &["status"]), ["unnumbered"]);

        let report = site.serialno.ok(&backfill("id"));
        assert!(report.contains("2000"), "{report}");
        assert_eq!(site.serials(), Vec::from_iter((2..=2001).chain([1])));
        assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
    }

    fn a_backfill_that_is_killed_is_finished_by_the_next(site) {
        old_rows(site, 300);
        let holder = site.connect();
        holder.run("BEGIN; SELECT id FROM invoice WHERE id = 200 FOR UPDATE");
        let mut command = site.serialno.command(&backfill("id")).spawn().unwrap();
        wait_until("the backfill to wait", || site.someone_waits());
        command.kill().and_then(|()| command.wait()).unwrap();
        holder.run("COMMIT");
        site.serialno.ok(&backfill("id"));
        assert_eq!(site.serials(), Vec::from_iter(1..=300));
    }

    fn a_backfill_that_waits_for_the_counter_lets_its_holder_insert(site) {
        old_rows(site, 5000);
        site.next("invoice:1:2027");
        let (serialno, holder) = (&site.serialno, site.connect());
        holder.run("BEGIN; SELECT next_sequence('invoice:1:2027')");
        thread::scope(|scope| {
            scope.spawn(|| serialno.ok(&backfill("issued,id")));
            wait_until("the backfill to wait", || site.someone_waits());
            holder.run(&format!("{INSERT}; COMMIT"));
        });
        assert_eq!(site.serials(), Vec::from_iter((4..=5003).chain([3])));
    }

    fn two_backfills_and_new_rows_at_once_leave_no_gap_or_repeat(site) {
        old_rows(site, 300);
        let (serialno, writer) = (&site.serialno, site.connect());
        at_once(0..3, |_, job| match job {
            0 => (0..30).for_each(|_| drop(writer.invoice())),
            _ => drop(serialno.ok(&backfill("id"))),
        });
        let serials = site.serials();
        assert!(serials[..300].is_sorted(), "{serials:?}");
        assert_eq!(assert_distinct(serials), Vec::from_iter(1..=330));
    }

    fn backfill_needs_no_primary_key(site) {
        site.run("CREATE TABLE t (place int, n int); INSERT INTO t (place) VALUES (3), (1), (1), (2)");
        site.apply("[series.s]\nattach = [{ table = 't', column = 'n' }]");
        site.serialno.ok(&["backfill", "t", "n", "--order-by", "place"]);
        assert_eq!(site.ints("SELECT n FROM t ORDER BY place, n"), [1, 2, 3, 4]);
    }

    fn backfill_refuses_what_it_cannot_number_and_changes_nothing(site) {
        old_rows(site, 2);
        site.serialno.run(&backfill("isued")).refused("isued");
        site.serialno.run(&backfill("id; DELETE FROM invoice")).refused("");
        site.serialno.run(&["backfill", "invoice", "status", "--order-by", "id"]).refused("not attached");
        site.serialno.run(&["backfill", "nope", "number", "--order-by", "id"]).refused("nope");
        site.run("UPDATE invoice SET tenant = NULL WHERE id = 1");
        site.serialno.run(&backfill("id")).refused("tenant");
        assert_eq!(site.serials(), [0, 0]);
    }
}
