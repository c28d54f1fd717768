//! Rows that bring a number of the series.

use serialno_tests::on_every_edition;
use serialno_tests::site::{INSERT, INVOICES, POSTED, Site, Way, invoices_with, serial};

const REFUSE: &str = "own_numbers = 'refuse'\n";

fn own(number: i64) -> String {
    format!("INSERT INTO invoice (number) VALUES ('INV-2027-{number:04}')")
}

/// Asserts that the next invoice follows `last`, directly in a gapless series.
#[track_caller]
fn assert_follows(site: &Site, way: Way, last: i64) {
    let next = serial(&site.invoice());
    assert!(
        next == last + 1 || next > last && !way.is_gapless(),
        "{next} after {last}"
    );
}

on_every_edition! {
    fn the_counter_follows_a_number_that_any_statement_brings(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(POSTED));
            site.run(INSERT);
            site.run(&own(2));
            assert_follows(site, way, 2);
            site.run("INSERT INTO invoice (number) VALUES ('INV-2027-1030'), ('INV-2027-1010')");
            assert_follows(site, way, 1030);
            site.run("INSERT INTO invoice (number) SELECT 'INV-2027-2000'");
            assert_follows(site, way, 2000);
            site.load("invoice (number)", "INV-2027-3005\nINV-2027-03001\n");
            assert_follows(site, way, 3005);
            site.run("INSERT INTO invoice (status) VALUES ('draft')");
            site.run("UPDATE invoice SET number = 'INV-2027-4000', status = 'posted' WHERE status = 'draft'");
            assert_follows(site, way, 4000);
            site.run("INSERT INTO invoice (status, number) VALUES ('draft', 'INV-2027-5000')");
            assert_follows(site, way, 5000);
        });
    }

    fn rows_with_and_without_numbers_mix_in_one_statement(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            site.run("INSERT INTO invoice (number) VALUES (NULL), ('INV-2027-0002'), (NULL), ('INV-2027-0009'), (NULL)");
            assert_eq!(site.serials(), if way.at_commit { [10, 2, 11, 9, 12] } else { [1, 2, 3, 9, 10] });
        });
    }

    fn the_row_after_an_own_number_is_neither_a_repeat_nor_dropped_nor_written_over_it(site) {
        site.invoices("");
        let replace = site.pick("INSERT", "REPLACE");
        for (id, next) in [
            (1, site.ignoring("invoice (id) VALUES (2)")),
            (3, site.upsert("invoice (id) VALUES (4)", &["id", "status"])),
            (5, format!("{replace} INTO invoice (id) VALUES (6)")),
        ] {
            site.run(&format!("INSERT INTO invoice (id, number) VALUES ({id}, 'INV-2027-000{id}')"));
            site.run(&next);
        }
        site.allow_repeats();
        site.run("INSERT INTO invoice (id, number) VALUES (7, 'INV-2027-0007'); INSERT INTO invoice (id) VALUES (8)");
        assert_eq!(site.serials(), [1, 2, 3, 4, 5, 6, 7, 8]);
    }

    fn an_own_number_moves_the_counter_that_it_belongs_to_and_no_other(site) {
        site.invoices("");
        site.run("INSERT INTO invoice (tenant, number) VALUES
                    (1, 'INV-2026-0040'), (2, 'INV-2027-0050'), (1, 'inv-2027-0060'), (3, 'INV-2027-0070x')");
        assert_eq!(site.invoice(), "INV-2027-0001");
        assert_eq!(site.counters(), ["invoice:1:2026 40", "invoice:1:2027 1", "invoice:2:2027 50"]);
    }

    fn an_own_number_that_is_not_stored_moves_nothing(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            site.run(INSERT);
            site.run(&format!("BEGIN; {}; ROLLBACK", own(50)));
            site.run(&site.ignoring("invoice (id, number) VALUES (1, 'INV-2027-0060')"));
            site.run(&format!("BEGIN; SAVEPOINT s; {}; ROLLBACK TO SAVEPOINT s; COMMIT", own(70)));
            assert_eq!(site.invoice(), "INV-2027-0002");
        });
    }

    fn an_own_number_moves_a_shard_by_whole_steps_and_never_back(site) {
        site.create_invoices();
        site.apply(&invoices_with("start = 2\nstep = 10", ""));
        site.run(&own(57));
        assert_eq!(site.peek("invoice:1:2027"), Some(52));
        site.run(&own(12));
        assert_eq!(site.invoice(), "INV-2027-0062");
    }

    fn a_proposed_number_wraps_a_cycling_counter_and_an_own_one_never_moves_it(site) {
        site.create_invoices();
        site.allow_repeats();
        site.apply(&invoices_with("max = 4\ncycle = true", ""));
        site.run("INSERT INTO invoice (tenant) VALUES (1), (1), (1), (1), (1)");
        site.run(&own(4));
        site.run(&own(3));
        site.run(INSERT);
        assert_eq!(site.serials(), [1, 2, 3, 4, 1, 4, 3, 2]);
    }

    fn an_own_number_of_either_series_on_a_column_moves_that_series(site) {
        site.create_invoices();
        site.apply(&format!("{INVOICES}{}", crate::attach::CREDIT));
        site.run("INSERT INTO invoice (status, number) VALUES ('posted', 'CN-2027-7'), ('credit', 'INV-2027-0020')");
        site.run("INSERT INTO invoice (status) VALUES ('credit'), ('posted')");
        assert_eq!(site.numbers()[2..], ["CN-2027-8", "INV-2027-0021"]);
    }

    fn an_own_number_in_an_earlier_format_moves_the_counter(site) {
        site.invoices("");
        site.run(INSERT);
        site.apply(&INVOICES.replace("INV-{YYYY}-{n:4}", "R{YYYY}/{n}"));
        site.run(&own(30));
        assert_eq!(site.invoice(), "R2027/31");
    }

    fn an_own_integer_moves_the_counter(site) {
        site.run("CREATE TABLE t (id int, bare int, dated bigint, day date DEFAULT '2027-01-02')");
        site.apply(
            "[series.bare]\nattach = [{ table = 't', column = 'bare' }]
             [series.dated]\nformat = '{YYYY}{n:4}'\nreset = 'yearly'
             attach = [{ table = 't', column = 'dated', date_column = 'day' }]",
        );
        site.run("INSERT INTO t (id, bare, dated) VALUES (1, 41, 20270007), (2, NULL, NULL)");
        assert_eq!(site.ints("SELECT bare, dated FROM t WHERE id = 2"), [42, 20_270_008]);
    }

    fn digits_beyond_any_counter_are_other_text(site) {
        site.run("CREATE TABLE t (id int, no varchar(60))");
        site.apply("[series.s]\nformat = 'A{n}'\nattach = [{ table = 't', column = 'no' }]");
        site.run(&format!("INSERT INTO t VALUES (1, 'A{}'), (2, 'A9223372036854775808'), (3, NULL)", "9".repeat(50)));
        assert_eq!(site.text("SELECT no FROM t WHERE id = 3"), "A1");
    }

    fn in_gapless_mode_a_new_row_waits_for_an_uncommitted_own_number(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            let other = site.connect();
            for (number, end) in [(1, "COMMIT"), (3, "COMMIT"), (5, "ROLLBACK")] {
                site.run(&format!("BEGIN; {}", own(number)));
                let waiting = other.start_blocked(INSERT);
                site.run(end);
                waiting.finish().rows();
            }
            assert_eq!(site.serials(), [1, 2, 3, 4, 5]);
        });
    }

    fn in_gapless_mode_an_own_number_is_not_written_before_it_holds_the_counter(site) {
        site.invoices("");
        site.run(&format!("BEGIN; {INSERT}"));
        let other = site.connect();
        let import = other.start_blocked(&own(2));
        // Had the import written its row, this would wait for it in the unique index.
        site.run(&format!("{INSERT}; ROLLBACK"));
        import.finish().rows();
        assert_eq!(site.invoice(), "INV-2027-0003");
    }

    fn outside_gapless_mode_every_connection_follows_a_committed_own_number(site) {
        site.in_each_other_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            let callers = [(); 3].map(|()| site.connect());
            callers.iter().for_each(|caller| caller.run(&format!("BEGIN; {INSERT}; {INSERT}; COMMIT")));
            site.run(&own(5000));
            for caller in &callers {
                assert!(serial(&caller.invoice()) > 5000);
            }
        });
    }

    #[needs(extension)]
    fn in_the_extensions_other_modes_no_caller_waits_for_an_import(site) {
        site.in_each_other_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(""));
            let caller = site.connect();
            caller.run(&format!("SET lock_timeout = '5s'; {INSERT}"));
            site.run(&format!("BEGIN; {}; INSERT INTO invoice (tenant, number) VALUES (2, 'INV-2027-5000')", own(5000)));
            caller.run("INSERT INTO invoice (tenant) SELECT t FROM generate_series(1, 2) t, generate_series(1, 300)");
            site.run("COMMIT");
            assert!(caller.next("invoice:1:2027") > 5000 && caller.next("invoice:2:2027") > 5000);
        });
    }

    fn an_own_number_is_refused_where_the_attachment_says_so(site) {
        site.in_each_way(|site, way| {
            site.create_invoices();
            site.apply(&way.invoices(&format!("{POSTED}{REFUSE}")));
            site.run("INSERT INTO invoice (status, number) VALUES ('posted', NULL), ('draft', NULL), ('posted', 'by hand')");
            for sql in [
                &own(2),
                &own(900),
                &site.ignoring("invoice (number) VALUES ('INV-2027-0900')"),
                "UPDATE invoice SET number = 'INV-2027-0900' WHERE id = 2",
            ] {
                site.refused(sql, "22023", "own number");
            }
            site.run("UPDATE invoice SET status = 'paid', number = number WHERE id = 1");
            site.run(&site.upsert("invoice (id, number) VALUES (1, 'INV-2027-0001')", &["number", "status"]));
            assert_eq!(site.numbers(), ["INV-2027-0001", "NULL", "by hand"]);
            assert!(serial(&site.invoice()) < 900);
        });
    }

    fn an_unknown_choice_for_own_numbers_is_refused(site) {
        site.create_invoices();
        site.refuses(&invoices_with("", "own_numbers = 'keep'"), "own_numbers");
    }

    fn only_a_unique_index_stops_an_issued_number_and_attach_says_when_there_is_none(site) {
        site.create_invoices();
        assert!(!site.apply(INVOICES).contains("unique index"));
        site.run(INSERT);
        site.fails(&own(1), site.duplicate());

        let site = site.another();
        site.create_invoices();
        site.allow_repeats();
        let report = site.apply(INVOICES);
        assert!(report.contains("no unique index"), "{report}");
        site.run(&format!("{INSERT}; {}", own(1)));
        assert_eq!(site.audit("invoice"), ["invoice:1:2027 repeat 1 1 2"]);
    }
}
