//! `apply` and its file.

use serialno_tests::command::{Serialno, json};
use serialno_tests::mysql::{Distribution, Server};
use serialno_tests::site::{INSERT, INVOICES, Site};
use serialno_tests::{at_once, on_every_edition};

on_every_edition! {
    fn a_dry_run_shows_what_apply_then_does_once(site) {
        site.create_invoices();
        let report = |options: &[&str]| json(&site.serialno.apply_with(INVOICES, options).ok());
        let pending = report(&["--dry-run", "--json"])["pending"].take();
        assert_eq!(pending.as_array().unwrap().len(), 2);
        assert_eq!(report(&["--json"])["applied"], pending);
        assert_eq!(site.serialno.apply_with(INVOICES, &["--prune"]).ok(), "up to date\n");
        site.run(INSERT);
        assert_eq!(site.texts("SELECT number FROM invoice"), ["INV-2027-0001"]);
        assert_eq!(site.apply(INVOICES), "up to date\n");
    }

    fn a_field_left_out_returns_to_its_default(site) {
        site.apply("[series.k]\nstep = 5\nmax = 6\nformat = 'K{n}'\n[series.other]\nstart = 9");
        assert_eq!((site.next("k"), site.next("k")), (1, 6));
        assert_eq!(
            site.apply("[series.k]"),
            "applied: change series \"k\": step 5 -> 1, max 6 -> none, format \"K{n}\" -> none\n",
        );
        assert_eq!(site.texts("SELECT next_number('k', '', '2027-01-01')"), ["7"]);
        assert_eq!(site.next("other"), 9);
    }

    fn the_built_in_series_has_its_own_defaults(site) {
        assert_eq!(site.apply("[series.next_serial]"), "up to date\n");
        site.apply("[series.next_serial]\nstart = 500");
        site.serialno.apply_with("[series.other]", &["--prune"]).ok();
        assert_eq!(site.texts("SELECT next_number('next_serial', 'FRS', '2027-01-01')"), ["FRS-2027010500"]);
    }

    fn a_change_that_could_repeat_a_number_is_refused_with_all_else(site) {
        site.apply("[series.k]\nformat = 'A1{n}'");
        site.serialno.ok(&["advance", "k", "50"]);
        for (change, naming) in [
            ("format = 'A{n}'", "could print again"),
            ("format = 'A1{n}'\nmax = 10", "above max"),
            ("format = 'A1{n}-{YYYY}'\nreset = 'yearly'", "reset cannot change"),
        ] {
            site.serialno.apply_with(format!("[series.a]\nstart = 7\n[series.k]\n{change}"), &[]).refused(naming);
        }
        site.apply("[series.k]\nformat = 'B{n}'");
        site.serialno.apply_with("[series.k]\nformat = 'A{n}'", &[]).refused("could print again");
        assert_eq!((site.next("a"), site.next("k")), (1, 51));
    }

    fn only_prune_detaches_and_drops_and_never_a_series_with_counters(site) {
        site.create_invoices();
        site.apply(&format!("{INVOICES}[series.unused]\nstart = 5"));
        let numbered = || {
            site.run(INSERT);
            site.text("SELECT count(number) FROM invoice")
        };
        let as_source = INVOICES.replace("attach", "source");
        let bare = INVOICES.split("[[").next().unwrap();
        for file in [bare, &as_source] {
            assert!(site.apply(file).starts_with("up to date\nnote: invoice.number stays attached"));
        }
        assert_eq!(numbered(), "1");
        site.serialno.apply_with("", &["--prune"]).refused("is empty");
        site.serialno.apply_with("[series.next_serial]", &["--prune"]).refused("\"invoice\"");
        assert_eq!(numbered(), "2");

        site.serialno.apply_with(&as_source, &["--prune"]).ok();
        assert_eq!((numbered(), site.next("unused")), ("2".into(), 1));
        site.serialno.ok(&["audit", "invoice"]);
        site.apply(INVOICES);
        assert_eq!(numbered(), "3");
        site.serialno.apply_with(bare, &["--prune"]).ok();
        assert_eq!(numbered(), "3");
        site.serialno.run(&["audit", "invoice"]).refused("no source");
    }

    fn a_missing_table_or_column_is_named(site) {
        site.serialno.apply_with(INVOICES, &[]).refused("no table \"invoice\"");
        site.serialno.apply_with(INVOICES.replace("= 'invoice'", "= 'in voice\"'"), &[]).refused("no table");
        site.create_invoices();
        site.serialno.apply_with(INVOICES.replace("issued", "isued"), &[]).refused("isued");
    }

    fn deploys_at_once_make_each_change_once(site) {
        site.create_invoices();
        let reports = at_once(vec![site.url.clone(); 4], |_, url| Serialno::at(url).apply(INVOICES));
        assert_eq!(reports.concat().matches("applied").count(), 2);
    }

    fn a_file_saved_on_windows_reads_the_same(site) {
        site.create_invoices();
        let file = format!("{INVOICES}condition = '''\ntenant > 0\n  AND tenant < 9\n'''\n");
        site.apply(&file);
        assert_eq!(site.apply(&format!("\u{feff}{}", file.replace('\n', "\r\n"))), "up to date\n");
    }

    fn a_copy_that_takes_an_attached_tables_name_is_attached(site) {
        site.invoices("");
        site.run(INSERT);
        site.run(site.pick(
            "CREATE TABLE copy (LIKE invoice INCLUDING ALL); INSERT INTO copy TABLE invoice;
             ALTER TABLE invoice RENAME TO old; ALTER TABLE copy RENAME TO invoice",
            "CREATE TABLE copy LIKE invoice; INSERT INTO copy SELECT * FROM invoice; RENAME TABLE invoice TO old, copy TO invoice",
        ));
        site.apply(INVOICES);
        site.run("INSERT INTO invoice (id) VALUES (2)");
        assert_eq!(site.serials(), [1, 2]);
        assert!(site.apply(INVOICES).starts_with("up to date\n"));
        site.run("DROP TABLE old");
        site.apply(INVOICES);
        assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
    }
}

/// MySQL 8 takes this setting only when it creates its data directory.
#[test]
#[cfg_attr(not(has_mariadb), ignore = "skipped: no such server")]
fn a_table_is_attached_once_where_its_name_has_no_case_on_mariadb() {
    let mariadb = Distribution::all().iter().find(|it| it.is_mariadb());
    let server = Server::start(mariadb.unwrap(), &["--lower-case-table-names=1"]);
    let site = Site::on_mysql(&server.database());
    site.create_invoices();
    let file = INVOICES.replace("table = 'invoice'", "table = 'Invoice'");
    site.apply(&file);
    for _ in 0..2 {
        assert_eq!(site.apply(&file), "up to date\n");
    }
    assert_eq!(site.invoice(), "INV-2027-0001");
}
