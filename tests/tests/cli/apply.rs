//! `apply` and its file.

use crate::json;
use crate::site::{INVOICE_TABLE, INVOICES};
use serialno_tests::at_once;
use serialno_tests::command::Serialno;

const INSERT: &str = "INSERT INTO invoice (tenant_id) VALUES (1)";

on_both_engines! {
    fn a_dry_run_shows_what_apply_then_does_once(site) {
        site.sql(INVOICE_TABLE);
        let report = |options: &[&str]| json(&site.serialno.apply_with(INVOICES, options).ok());
        let pending = report(&["--dry-run", "--json"])["pending"].take();
        assert_eq!(pending.as_array().unwrap().len(), 2);
        assert_eq!(report(&["--json"])["applied"], pending);
        assert_eq!(site.serialno.apply_with(INVOICES, &["--prune"]).ok(), "up to date\n");
        site.sql(INSERT);
        assert_eq!(site.sql("SELECT number FROM invoice"), ["INV-2027-0001"]);
        assert_eq!(site.serialno.apply(INVOICES), "up to date\n");
    }

    fn a_field_left_out_returns_to_its_default(site) {
        site.serialno.apply("[series.k]\nstep = 5\nmax = 6\nformat = 'K{n}'\n[series.other]\nstart = 9");
        assert_eq!((site.next("k"), site.next("k")), (1, 6));
        assert_eq!(
            site.serialno.apply("[series.k]"),
            "applied: change series \"k\": step 5 -> 1, max 6 -> none, format \"K{n}\" -> none\n",
        );
        assert_eq!(site.sql("SELECT next_number('k', '', '2027-01-01')"), ["7"]);
        assert_eq!(site.next("other"), 9);
    }

    fn the_built_in_series_has_its_own_defaults(site) {
        assert_eq!(site.serialno.apply("[series.next_serial]"), "up to date\n");
        site.serialno.apply("[series.next_serial]\nstart = 500");
        site.serialno.apply_with("[series.other]", &["--prune"]).ok();
        assert_eq!(site.sql("SELECT next_number('next_serial', 'FRS', '2027-01-01')"), ["FRS-2027010500"]);
    }

    fn a_change_that_could_repeat_a_number_is_refused_with_all_else(site) {
        site.serialno.apply("[series.k]\nformat = 'A1{n}'");
        site.serialno.ok(&["advance", "k", "50"]);
        for (change, naming) in [
            ("format = 'A{n}'", "could print again"),
            ("format = 'A1{n}'\nmax = 10", "above max"),
            ("format = 'A1{n}-{YYYY}'\nreset = 'yearly'", "reset cannot change"),
        ] {
            site.serialno.apply_with(format!("[series.a]\nstart = 7\n[series.k]\n{change}"), &[]).refused(naming);
        }
        site.serialno.apply("[series.k]\nformat = 'B{n}'");
        site.serialno.apply_with("[series.k]\nformat = 'A{n}'", &[]).refused("could print again");
        assert_eq!((site.next("a"), site.next("k")), (1, 51));
    }

    fn only_prune_detaches_and_drops_and_never_a_series_with_counters(site) {
        site.sql(INVOICE_TABLE);
        site.serialno.apply(&format!("{INVOICES}[series.unused]\nstart = 5"));
        let numbered = || {
            site.sql(INSERT);
            site.sql("SELECT count(number) FROM invoice").concat()
        };
        let as_source = INVOICES.replace("attach", "source");
        let bare = INVOICES.split("[[").next().unwrap();
        for file in [bare, &as_source] {
            assert!(site.serialno.apply(file).starts_with("up to date\nnote: invoice.number stays attached"));
        }
        assert_eq!(numbered(), "1");
        site.serialno.apply_with("", &["--prune"]).refused("is empty");
        site.serialno.apply_with("[series.next_serial]", &["--prune"]).refused("\"invoice\"");
        assert_eq!(numbered(), "2");

        site.serialno.apply_with(&as_source, &["--prune"]).ok();
        assert_eq!((numbered(), site.next("unused")), ("2".into(), 1));
        site.serialno.ok(&["audit", "invoice"]);
        site.serialno.apply(INVOICES);
        assert_eq!(numbered(), "3");
        site.serialno.apply_with(bare, &["--prune"]).ok();
        assert_eq!(numbered(), "3");
        site.serialno.run(&["audit", "invoice"]).refused("no source");
    }

    fn attaching_carries_on_after_the_tables_own_numbers(site) {
        site.sql(INVOICE_TABLE);
        site.sql("INSERT INTO invoice (tenant_id, number) VALUES (1, 'INV-2027-0041'), (2, 'INV-2027-0090')");
        site.serialno.apply(INVOICES);
        site.sql(INSERT);
        assert_eq!(site.sql("SELECT max(number) FROM invoice WHERE tenant_id = 1"), ["INV-2027-0042"]);
    }

    fn a_missing_table_or_column_is_named(site) {
        site.serialno.apply_with(INVOICES, &[]).refused("no table \"invoice\"");
        site.serialno.apply_with(INVOICES.replace("= 'invoice'", "= 'in voice\"'"), &[]).refused("no table");
        site.sql(INVOICE_TABLE);
        site.serialno.apply_with(INVOICES.replace("issued", "isued"), &[]).refused("isued");
    }

    fn deploys_at_once_make_each_change_once(site) {
        site.sql(INVOICE_TABLE);
        let reports = at_once(vec![site.url.clone(); 4], |_, url| Serialno::at(url).apply(INVOICES));
        assert_eq!(reports.concat().matches("applied").count(), 2);
    }

    fn a_file_saved_on_windows_reads_the_same(site) {
        site.sql(INVOICE_TABLE);
        let file = format!("{INVOICES}condition = '''\ntenant_id > 0\n  AND tenant_id < 9\n'''\n");
        site.serialno.apply(&file);
        assert_eq!(site.serialno.apply(&format!("\u{feff}{}", file.replace('\n', "\r\n"))), "up to date\n");
    }
}

#[test]
fn a_fault_in_the_file_is_given_with_its_line_before_connecting() {
    let serialno = Serialno::at("");
    for (file, naming) in [
        (
            "[series.a]\nstart = 1\nfromat = 'x'",
            "line 3: unknown field `fromat`",
        ),
        (
            "\u{feff}[series.a]\r\n\r\nstep = 'two'",
            "line 3: invalid type",
        ),
        ("[serie.a]", "line 1: unknown field `serie`"),
        (
            "[series.a]\n\n[series.b]\nformat = 'A{nn}'",
            "line 3: cannot define series \"b\"",
        ),
        ("[series.'a:b']", "line 1: \"a:b\" cannot name a series"),
        (
            "[series.a]\n[[series.a.attach]]\ntable = 't'",
            "line 2: missing field `column`",
        ),
        (
            "[[series.a.source]]\ntable = 't'\ncolumn = 'c'\nat_commit = true",
            "line 1: source t.c has at_commit",
        ),
        (
            "[redis]\nurl = 'redis://:hunter2@127.0.0.1'",
            "line 2: unknown field `url`",
        ),
        (
            "[redis]\nurl_env = 'redis://:hunter2@127.0.0.1'",
            "line 2: the environment variable",
        ),
        ("redis = 'redis://:hunter2@127.0.0.1'", "line 1"),
    ] {
        assert!(
            !serialno
                .apply_with(file, &[])
                .refused(naming)
                .contains("hunter2")
        );
    }
    serialno.apply_with(b"\xff\xfe[\0", &[]).refused("UTF-8");
    serialno
        .run(&["apply", "absent.toml"])
        .refused("absent.toml");
}
