//! Rows that a conflict drops or turns into updates.

use serialno_tests::site::{INSERT, POSTED};
use serialno_tests::{assert_distinct, on_every_edition};

on_every_edition! {
    fn a_retried_row_that_is_dropped_takes_no_number(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            for id in [1, 2, 2, 2, 3] {
                site.run(&site.ignoring(&format!("invoice (id) VALUES ({id})")));
            }
            site.run(&site.ignoring("invoice (id) VALUES (1), (4), (4), (2), (5), (3)"));
            assert_eq!(site.serials(), [1, 2, 3, 4, 5]);
            assert_eq!(site.counters(), ["invoice:1:2027 5"]);
        });
    }

    fn a_dropped_row_of_a_new_scope_leaves_no_finding(site) {
        site.invoices("");
        site.run(INSERT);
        site.run(&site.ignoring("invoice (id, tenant) VALUES (1, 2)"));
        assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
        site.run("INSERT INTO invoice (id, tenant) VALUES (2, 2)");
        assert_eq!(site.serials(), [1, 1]);
    }

    #[needs(postgres)]
    fn the_rows_beside_a_dropped_one_return_their_numbers(site) {
        site.invoices("");
        site.run(INSERT);
        let insert = site.ignoring("invoice (id) VALUES (2), (1), (3)");
        assert_eq!(site.texts(&format!("{insert} RETURNING number")), ["INV-2027-0002", "INV-2027-0003"]);
    }

    fn an_upsert_that_writes_the_proposed_number_keeps_the_stored_one(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            let upsert = |rows| site.run(&site.upsert(&format!("invoice (id, status) VALUES {rows}"), &["number", "status"]));
            upsert("(1, 'new'), (2, 'new')");
            upsert("(1, 'again')");
            upsert("(2, 'again'), (3, 'new'), (1, 'third')");
            assert_eq!(site.texts("SELECT status FROM invoice ORDER BY id"), ["third", "again", "new"]);
            let serials = site.serials();
            assert_eq!(serials[..2], [1, 2]);
            assert!(serials[2] == 3 || serials[2] > 3 && !way.is_gapless(), "{serials:?}");
            assert_eq!(site.audit("invoice"), [""; 0]);
        });
    }

    fn an_upsert_that_leaves_the_number_out_takes_none(site) {
        site.invoices("");
        for id in [1, 1, 2, 1, 3] {
            site.run(&site.upsert(&format!("invoice (id) VALUES ({id})"), &["status"]));
        }
        assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1, 2, 3], Some(3)));
    }

    fn an_upsert_that_posts_a_draft_gives_it_one_number(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(POSTED));
            site.run("INSERT INTO invoice (id, status) VALUES (1, 'draft'), (2, 'draft')");
            site.run(&site.upsert("invoice (id) VALUES (1)", &["status"]));
            site.run(&site.upsert("invoice (id) VALUES (2), (3)", &["status", "number"]));
            assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1, 2, 3], Some(3)));
        });
    }

    fn an_upsert_cannot_write_another_number_of_its_own(site) {
        site.invoices("");
        site.run(INSERT);
        for own in ["INV-2027-0002", "INV-2027-0007"] {
            let upsert = site.upsert(&format!("invoice (id, number) VALUES (1, '{own}')"), &["number"]);
            site.refused(&upsert, "22023", "cannot change");
        }
        assert_eq!(site.invoice(), "INV-2027-0002");
    }

    fn a_proposal_does_not_excuse_a_later_change_of_number(site) {
        site.invoices("");
        site.run(INSERT);
        site.run("BEGIN");
        site.run(&site.ignoring("invoice (id) VALUES (1)"));
        // Whether it is refused or ignored, the row keeps its number.
        let changed = site.ask("UPDATE invoice SET number = 'INV-2027-0002'");
        assert!(matches!(changed.sqlstate(), None | Some("22023")), "{changed:?}");
        site.run("COMMIT");
        assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1], Some(1)));
    }

    fn a_statement_that_fails_takes_no_number(site) {
        site.invoices("");
        site.run("BEGIN; INSERT INTO invoice (id) VALUES (1); SAVEPOINT s");
        site.fails("INSERT INTO invoice (id) VALUES (2), (1)", site.duplicate());
        site.run("ROLLBACK TO SAVEPOINT s; INSERT INTO invoice (id) VALUES (3); COMMIT");
        assert_eq!(site.serials(), [1, 2]);
    }

    fn a_row_that_waits_for_its_twin_and_is_dropped_takes_no_number(site) {
        site.invoices("");
        let (insert, other) = (site.ignoring("invoice (id) VALUES (1)"), site.connect());
        site.run(&format!("BEGIN; {insert}"));
        let twin = other.start_blocked(&insert);
        site.run("COMMIT");
        twin.finish().rows();
        other.run("INSERT INTO invoice (id) VALUES (2)");
        assert_eq!(site.serials(), [1, 2]);
    }

    fn outside_gapless_mode_a_dropped_row_causes_no_repeat(site) {
        site.in_each_other_way(|site, way| {
            site.create_invoices();
            site.allow_repeats();
            site.apply(&way.invoices(""));
            site.run(&site.ignoring("invoice (id) VALUES (1), (1), (2), (1), (3)"));
            site.connect().run("INSERT INTO invoice (id) VALUES (4)");
            let serials = assert_distinct(site.serials());
            assert!(serials.len() == 4 && serials[0] > 0, "{serials:?}");
        });
    }

    #[needs(merge)]
    fn merge_numbers_what_it_inserts_or_posts_and_follows_what_it_brings(site) {
        site.invoices(POSTED);
        site.run("INSERT INTO invoice (id, status) VALUES (1, 'posted'), (2, 'draft')");
        for row in ["1, NULL", "2, NULL", "3, NULL", "3, NULL", "4, 'INV-2027-0009'", "5, NULL"] {
            site.run(&format!(
                "MERGE INTO invoice USING (VALUES ({row})) AS v (id, number) ON invoice.id = v.id
                 WHEN MATCHED THEN UPDATE SET status = 'posted', number = v.number
                 WHEN NOT MATCHED THEN INSERT (id, number) VALUES (v.id, v.number)"
            ));
        }
        assert_eq!(site.serials(), [1, 2, 3, 9, 10]);
    }

    #[needs(mysql)]
    fn replace_is_a_delete_and_an_insert(site) {
        site.invoices("");
        site.run("INSERT INTO invoice (id) VALUES (1), (2); REPLACE INTO invoice (id) VALUES (1)");
        site.run("REPLACE INTO invoice (id, number) VALUES (2, 'INV-2027-0007'); REPLACE INTO invoice (id) VALUES (3)");
        assert_eq!(site.serials(), [3, 7, 8]);
    }
}
