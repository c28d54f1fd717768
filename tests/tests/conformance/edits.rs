//! Updates of rows in an attached table.

use serialno_tests::on_every_edition;
use serialno_tests::site::{INSERT, INVOICES, POSTED, serial};

on_every_edition! {
    fn a_drafts_other_text_changes_freely_and_gives_way_to_a_number(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(POSTED));
            site.run("INSERT INTO invoice (status, number) VALUES ('posted', NULL), ('draft', 'DRAFT-9'), ('draft', 'DRAFT-10')");
            for (change, expected) in [
                ("number = 'DRAFT-11', tenant = 2, issued = '2030-01-01'", "DRAFT-11"),
                ("number = NULL, tenant = 1, issued = '2027-01-02'", "NULL"),
                ("number = 'DRAFT-9'", "DRAFT-9"),
                ("number = NULL, status = 'posted'", "INV-2027-0002"),
            ] {
                site.run(&format!("UPDATE invoice SET {change} WHERE id = 2"));
                assert_eq!(site.numbers()[1], expected, "{change}");
            }
            site.run("UPDATE invoice SET number = '', status = 'posted' WHERE id = 3");
            assert_eq!(site.serials(), [1, 2, 3]);
        });
    }

    fn a_number_stays_guarded_after_its_row_has_left_the_condition(site) {
        site.invoices(POSTED);
        site.run(&format!("{INSERT}; UPDATE invoice SET status = 'draft'"));
        site.refused("UPDATE invoice SET number = 'DRAFT-9'", "22023", "cannot change");
        site.refused("UPDATE invoice SET tenant = 2", "22023", "cannot move");
        site.run("UPDATE invoice SET number = NULL; UPDATE invoice SET status = 'posted'");
        assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![1], Some(1)));
    }

    fn a_numbered_row_cannot_move_to_another_scope_or_period(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            site.run(INSERT);
            for change in ["tenant = 2", "tenant = NULL", "issued = '2028-01-01'", "tenant = 2, number = NULL"] {
                site.refused(&format!("UPDATE invoice SET {change}"), "22023", "cannot move");
            }
            site.refused(&site.upsert("invoice (id, tenant) VALUES (1, 2)", &["tenant"]), "22023", "cannot move");
            site.run("UPDATE invoice SET issued = '2027-12-31', tenant = 1, status = 'paid'");
            assert_eq!(site.texts("SELECT number, tenant, issued FROM invoice"), ["INV-2027-0001", "1", "2027-12-31"]);
        });
    }

    fn the_columns_decide_a_move_even_where_the_number_shows_its_scope(site) {
        site.create_invoices();
        site.apply(&INVOICES.replace("INV-{YYYY}-{n:4}", "{scope}-{YYYY}-{n}").replace("reset = 'yearly'", ""));
        site.run(INSERT);
        site.refused("UPDATE invoice SET tenant = 2", "22023", "cannot move");
        // A series that never resets has one period.
        site.run("UPDATE invoice SET issued = '2031-01-01'");
        assert_eq!(site.numbers(), ["1-2027-1"]);
    }

    fn a_correction_is_allowed_and_the_counter_follows(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            site.run("INSERT INTO invoice (tenant) VALUES (1), (1)");
            let clerk = site.connect_with("SELECT, UPDATE", "invoice");
            clerk.run(&clerk.under("correcting", "UPDATE invoice SET number = 'INV-2027-0900' WHERE id = 1"));
            clerk.run(&clerk.under("correcting", "UPDATE invoice SET tenant = 2 WHERE id = 2"));
            assert_eq!(site.serials(), [900, 2]);
            assert!(serial(&site.invoice()) > 900);
            assert!(site.next("invoice:2:2027") > 2);
            clerk.refused("UPDATE invoice SET number = 'INV-2027-0001' WHERE id = 1", "22023", "cannot change");
        });
    }

    fn a_correction_may_bring_a_number_where_own_numbers_are_refused(site) {
        site.invoices("own_numbers = 'refuse'");
        site.run(INSERT);
        site.run(&site.under("correcting", "UPDATE invoice SET number = 'INV-2027-0005'"));
        assert_eq!(site.invoice(), "INV-2027-0006");
    }

    fn an_old_row_that_was_due_already_stays_unnumbered(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.run("INSERT INTO invoice (status, number) VALUES ('posted', NULL), ('posted', ''), ('draft', NULL)");
            site.apply(&way.invoices("condition = \"status <> 'draft'\""));
            for change in ["status = 'paid'", "issued = '2027-06-01'", "number = number"] {
                site.run(&format!("UPDATE invoice SET {change} WHERE id < 3"));
            }
            site.run(&site.upsert("invoice (id) VALUES (1)", &["status"]));
            site.run("UPDATE invoice SET status = 'posted'");
            assert_eq!(site.serials(), [0, 0, 1]);
        });
    }

    fn an_upsert_that_writes_the_proposed_number_to_an_old_row_leaves_no_gap_or_repeat(site) {
        site.create_invoices();
        site.run(INSERT);
        site.apply(INVOICES);
        site.run(&site.upsert("invoice (id) VALUES (1)", &["number"]));
        site.run("INSERT INTO invoice (id) VALUES (2)");
        assert_eq!(site.serials(), [0, 1]);
    }
}
