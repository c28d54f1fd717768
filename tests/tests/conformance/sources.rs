//! Sources keep a counter ahead of existing rows.

use serialno_tests::on_every_edition;
use serialno_tests::site::{INVOICES, Site, invoices_with};

/// The invoice's file, with its table as a source alone.
pub fn as_source(file: &str) -> String {
    file.replace("attach]]", "source]]")
}

fn next(site: &Site, tenant: i64) -> String {
    site.text(&format!(
        "SELECT next_number('invoice', {tenant}, '2027-01-02')"
    ))
}

on_every_edition! {
    fn counters_carry_on_after_the_highest_number_in_the_format(site) {
        site.run(
            "CREATE TABLE main (no VARCHAR(20)); CREATE TABLE log (no CHAR(32), kind INT);
             INSERT INTO main VALUES ('A-9999'), ('A-10000'), ('PO-7'), ('PO-RET-900'), ('XPO-800'),
               ('PO-12b'), ('PO-'), ('po-99'), (NULL), ('FRS-2027010041');
             INSERT INTO log VALUES ('FRS-2027010057', 1), ('FRS-2027010099', 2)",
        );
        let file = "
            [series.a]
            format = 'A-{n:4}'
            source = [{ table = 'main', column = 'no' }]
            [series.po]
            format = 'PO-{n}'
            source = [{ table = 'main', column = 'NO' }]
            [series.next_serial]
            mode = 'gapless'
            source = [{ table = 'main', column = 'no' }, { table = 'log', column = 'no', condition = 'kind = 1' }]";
        site.apply(file);
        let take = "SELECT next_number('a', '', CURRENT_DATE), next_number('po', '', CURRENT_DATE), next_serial('FRS', 202701)";
        assert_eq!(site.texts(take), ["A-10001", "PO-8", "58"]);
        assert_eq!(site.apply(file), "up to date\n");

        site.run("INSERT INTO main VALUES ('PO-500')");
        let report = site.serialno.apply_with(file, &["--dry-run"]).ok();
        assert!(report.starts_with("pending: move 1 counter"), "{report}");
        assert_eq!(site.peek("po"), Some(8));
        site.apply(file);
        assert_eq!(site.texts(take), ["A-10002", "PO-501", "59"]);
    }

    fn a_counter_that_has_wrapped_is_not_pushed_to_its_end_again(site) {
        site.run("CREATE TABLE ticket (id int, n int); INSERT INTO ticket VALUES (0, 8)");
        let file = "[series.t]\nmax = 9\ncycle = true\nattach = [{ table = 'ticket', column = 'n' }]";
        for id in 1..4 {
            site.apply(file);
            site.run(&format!("INSERT INTO ticket (id) VALUES ({id})"));
        }
        assert_eq!(site.ints("SELECT n FROM ticket ORDER BY id"), [8, 9, 1, 2]);
    }

    fn a_new_source_and_a_sync_leave_a_counter_that_has_wrapped(site) {
        let file = "[series.s]\nmax = 5\ncycle = true\n";
        site.apply(file);
        site.run("CREATE TABLE t (n int)");
        (0..7).for_each(|_| site.run("INSERT INTO t VALUES (next_sequence('s'))"));
        site.apply(&format!("{file}source = [{{ table = 't', column = 'n' }}]"));
        site.serialno.ok(&["sync", "s"]);
        assert_eq!(site.next("s"), 3);
    }

    #[needs(postgres)]
    fn bare_numbers_get_their_scope_and_period_from_other_columns(site) {
        let id = "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'";
        site.run(&format!(
            "CREATE TABLE t (n numeric(12), tenant uuid, at timestamptz);
             INSERT INTO t VALUES (7, {id}, '2026-12-31 10:00+00'), (90, {id}, '2026-12-31 09:59+00'),
                                  (30, NULL, '2027-01-15'), (500, {id}, NULL), (600, {id}, 'infinity');
             SET timezone = 'Pacific/Pago_Pago'"
        ));
        let file = "[series.s]\nreset = 'monthly'\ntime_zone = 'Pacific/Kiritimati'
                    [[series.s.source]]\ntable = 't'\ncolumn = 'n'\nscope_column = 'tenant'\n";
        site.refuses(file, "do not show their period");
        site.apply(&format!("{file}date_column = 'at'"));
        let next = |scope| site.text(&format!("SELECT next_number('s', {scope}, '2027-01-20')"));
        assert_eq!([id, "''", "'no uuid'"].map(next), ["8", "31", "1"]);
    }

    fn scopes_and_formats_stay_text(site) {
        site.run(site.pick("CREATE TABLE t (c text)", "CREATE TABLE t (c text) CHARACTER SET utf8mb4"));
        let scopes = ["%", "_", "a", "'; --", "a:b", "\\", "東京", "$1"];
        for (n, scope) in (1..).zip(scopes) {
            site.run(&format!("INSERT INTO t VALUES ({})", site.literal(&format!("%_'\\{scope}:号{}", n * 10))));
        }
        site.apply(r#"series.s = { format = "%_'\\{scope}:号{n}", source = [{ table = "t", column = "c" }] }"#);
        for (n, scope) in (1..).zip(scopes) {
            let number = site.text(&format!("SELECT next_number('s', {}, CURRENT_DATE)", site.literal(scope)));
            assert_eq!(number, format!("%_'\\{scope}:号{}", n * 10 + 1));
        }
    }

    fn a_scope_column_tells_where_the_scope_ends_and_the_number_begins(site) {
        site.run("CREATE TABLE t (id int, shop int, no varchar(20)); INSERT INTO t VALUES (1, 2, '200004410')");
        site.apply(
            "[series.s]\nformat = '{scope}{n:9}'\nmax = 999999999
             attach = [{ table = 't', column = 'no', scope_column = 'shop' }]",
        );
        site.run("INSERT INTO t (id, shop) VALUES (2, 2)");
        assert_eq!(site.text("SELECT no FROM t WHERE id = 2"), "2000004411");
    }

    fn a_condition_picks_the_rows_that_count(site) {
        site.create_invoices();
        site.run("INSERT INTO invoice (number, status) VALUES ('INV-2027-0005', '100% new.real'), ('INV-2027-0900', 'test')");
        site.apply(&as_source(&invoices_with("", "condition = \"status = '100% new.real' -- only\"")));
        assert_eq!(next(site, 1), "INV-2027-0006");
    }

    fn adding_a_source_or_a_format_that_matches_it_moves_the_counters_behind(site) {
        for (mode, site) in [("gapless", site), ("concurrent", &site.another())] {
            site.create_invoices();
            let file = as_source(&invoices_with(&format!("mode = '{mode}'"), ""));
            site.apply(file.split("[[").next().unwrap());
            assert_eq!(next(site, 1), "INV-2027-0001");
            site.run("INSERT INTO invoice (number) VALUES ('INV-2027-0007'), ('R2027/500')");
            site.apply(&file);
            assert!(next(site, 1).as_str() >= "INV-2027-0008");
            site.apply(&file.replace("INV-{YYYY}-{n:4}", "R{YYYY}/{n}"));
            assert_eq!(next(site, 1), "R2027/501");
        }
    }

    fn numbers_in_an_earlier_format_still_count(site) {
        site.create_invoices();
        let file = as_source(INVOICES);
        site.apply(&file);
        next(site, 1);
        site.run("INSERT INTO invoice (number, tenant) VALUES ('INV-2027-0030', 2)");
        site.apply(&file.replace("INV-{YYYY}-{n:4}", "R{YYYY}/{n}"));
        assert_eq!(next(site, 2), "R2027/31");
    }
}
