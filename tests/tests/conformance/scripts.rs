//! `serialno sql`: scripts that do the work of `migrate` and `apply` without the command.

use serialno_tests::command::Serialno;
use serialno_tests::mysql::ORIGINAL;
use serialno_tests::on_every_edition;
use serialno_tests::site::{Edition, INSERT, INVOICES, POSTED, Site, invoices_with};

/// Runs `script` through the client and again, on PostgreSQL, as one query through a driver.
fn run_twice(site: &Site, script: &str) {
    site.script(script);
    match site.is_postgres() {
        true => site.run(script),
        false => site.script(script),
    }
}

#[track_caller]
fn assert_settled(site: &Site, file: &str) {
    site.serialno.ok(&["status", "--exit-code"]);
    let report = site.apply(file);
    assert!(report.starts_with("up to date\n"), "{report}");
}

#[track_caller]
fn assert_stops(site: &Site, script: &str, naming: &str) {
    let ran = site.try_script(script);
    assert!(
        ran.code != Some(0) && ran.stderr.contains(naming),
        "{}",
        ran.stderr
    );
}

/// A development and a production database, each with the table of invoices.
fn pair(site: &Site) -> (&Site, Site) {
    let production = site.another();
    site.create_invoices();
    production.create_invoices();
    (site, production)
}

on_every_edition! {
    fn the_install_script_needs_no_connection_and_can_run_at_any_time(site) {
        let (empty, script) = (Site::empty(site.edition), site.install_script());
        run_twice(&empty, &script);
        assert_settled(&empty, "");
        assert_eq!(empty.next("k"), 1);
        empty.invoices("");
        run_twice(&empty, &script);
        assert_settled(&empty, INVOICES);
        assert_eq!((empty.next("k"), empty.invoice()), (2, "INV-2027-0001".into()));
    }

    #[needs(postgres)]
    fn a_script_leaves_the_transaction_and_settings_of_its_tool_alone(site) {
        let empty = Site::empty(site.edition);
        let settings = "SELECT current_setting('search_path'), current_setting('lock_timeout'), current_setting('row_security')";
        let before = empty.texts(settings);
        empty.run(&format!("BEGIN; {}", site.install_script()));
        assert_eq!(empty.texts(settings), before);
        empty.run("ROLLBACK");
        assert_eq!(empty.int("SELECT count(to_regnamespace('serialno'))"), 0);
    }

    #[needs(postgres)]
    fn no_script_installs_one_edition_over_the_other(site) {
        let other = if site.edition == Edition::Hosted { "extension" } else { "sql" };
        let script = Serialno::at("").ok(&["sql", "--engine", "postgres", "--edition", other]);
        assert_stops(site, &script, "this database has the");
        site.serialno.ok(&["status", "--exit-code"]);
    }

    #[needs(mysql)]
    fn the_install_script_adopts_the_original_table_and_keeps_its_procedure(site) {
        let (shop, script) = (Site::empty(site.edition), site.install_script());
        shop.script(&format!("{ORIGINAL}\nINSERT INTO `sequence` VALUES ('k', 41, 1);"));
        let original = shop.texts("SHOW CREATE PROCEDURE get_sequence_proc");
        if site.text("SELECT VERSION()").starts_with("5.") {
            return assert_stops(&shop, &script, "your own get_sequence_proc");
        }
        run_twice(&shop, &script);
        assert_settled(&shop, "");
        assert_eq!(shop.texts("SHOW CREATE PROCEDURE get_sequence_proc"), original);
        assert_eq!((shop.int("CALL get_sequence_proc('k')"), shop.next("k")), (42, 43));
        let takeover = site.deploy_script("[series.k]", &[]);
        assert_stops(&shop, &takeover, "would still wrap");
    }

    #[needs(mysql)]
    fn the_install_script_stops_before_what_is_not_serialnos(site) {
        let other = if site.edition == Edition::MySql { "mariadb" } else { "mysql" };
        for (setup, script, naming) in [
            ("CREATE TABLE `sequence` (name varchar(9) PRIMARY KEY, n int)", site.install_script(), "another shape"),
            ("CREATE PROCEDURE next_sequences() DO 0", site.install_script(), "routine of its own"),
            ("DO 0", Serialno::at("").ok(&["sql", "--engine", other]), "is not for"),
        ] {
            let shop = Site::empty(site.edition);
            shop.run(setup);
            assert_stops(&shop, &script, naming);
            assert_eq!(shop.texts("SHOW TABLES LIKE 'serialno%'"), [""; 0]);
        }
    }

    fn a_script_catches_up_with_the_rows_of_the_database_that_it_runs_in(site) {
        for (series, attachment) in [("", "chronological = true"), ("mode = 'concurrent'", POSTED)] {
            let site = site.another();
            let (development, production) = pair(&site);
            production.run("INSERT INTO invoice (tenant, issued, number) VALUES
                (1, '2027-01-02', 'INV-2027-0041'), (1, '2027-01-01', 'INV-2027-9'), (2, '2026-05-05', 'INV-2026-0007'), (1, '2027-01-01', 'INV-2027-X')");
            let file = invoices_with(series, attachment);
            let script = development.deploy_script(&file, &[]);
            run_twice(&production, &script);
            assert_settled(&production, &file);
            assert_settled(development, &file);
            production.run("INSERT INTO invoice (tenant, issued, status) VALUES (1, '2027-01-02', 'posted'), (2, '2026-12-31', 'posted')");
            assert_eq!(production.numbers()[4..], ["INV-2027-0042", "INV-2026-0008"]);
            if series.is_empty() {
                production.refused("INSERT INTO invoice (tenant, issued) VALUES (2, '2026-12-30')", "22023", "cannot follow");
            }
        }
    }

    fn a_script_reads_each_scopes_own_prefix_and_keeps_a_shard_on_its_numbers(site) {
        let production = site.another();
        let series = "[series.s]\nformat = '{prefix}{n}'\nprefix = 'A-'\nconfigurable = true\nstart = 2\nstep = 10\n";
        let first = site.deploy_script(series, &[]);
        production.script(&first);
        production.serialno.ok(&["configure", "s", "it's", "--prefix", "$sql$-", "--next", "12"]);
        for it in [site, &production] {
            it.run("CREATE TABLE t (scope varchar(9), no varchar(20))");
        }
        production.run("INSERT INTO t VALUES ('it''s', '$sql$-57'), ('b', 'A-31'), ('b', '$sql$-99')");
        let source = "source = [{ table = 't', column = 'no', scope_column = 'scope', condition = \"no <> '$serialno$ $$;'\" }]";
        run_twice(&production, &site.deploy_script(&format!("{series}{source}"), &[]));
        assert_eq!(["s:it's", "s:b"].map(|key| production.next(key)), [62, 32]);
    }

    fn one_script_after_another_changes_and_removes_what_the_last_one_made(site) {
        let (development, production) = pair(site);
        let changed = INVOICES.replace("INV-", "B/");
        production.script(&development.deploy_script(&format!("{INVOICES}[series.unused]"), &[]));
        production.run(INSERT);
        production.run(&format!("UPDATE {} SET step = 5", production.sequence()));
        run_twice(&production, &development.deploy_script(&changed, &["--prune"]));
        assert_settled(&production, &changed);
        assert_eq!(production.invoice(), "B/2027-0006");
        production.refuses(&INVOICES.replace("INV-{YYYY}-{n:4}", "INV-{YYYY}-0{n:3}"), "could print again");

        let bare = changed.split("[[").next().unwrap();
        run_twice(&production, &development.deploy_script(bare, &["--prune"]));
        assert_settled(&production, bare);
        assert_eq!(production.invoice(), "NULL");
    }

    fn a_script_stops_before_any_change_where_the_definitions_have_drifted(site) {
        let (development, production) = pair(site);
        let script = development.deploy_script(INVOICES, &[]);
        for drift in ["[series.extra]", "[series.invoice]\nstart = 5", "[series.next_serial]\nstart = 5"] {
            production.serialno.apply_with(drift, &["--prune"]).ok();
            assert_stops(&production, &script, "differ from those");
            assert_settled(&production, drift);
        }
        assert_eq!(production.invoice(), "NULL");
        assert_stops(&Site::empty(site.edition), &script, "does not have");
    }

    fn a_script_stops_at_counters_that_its_change_could_repeat(site) {
        let start = "[series.k]\nformat = 'A1{n}'";
        for change in ["[series.k]\nformat = 'A{n}'", "[series.k]\nformat = 'A1{n}'\nmax = 50\ncycle = true", "[series.other]"] {
            let (development, production) = (site.another(), site.another());
            production.script(&development.deploy_script(start, &[]));
            production.serialno.ok(&["advance", "k", "50"]);
            assert_stops(&production, &development.deploy_script(change, &["--prune"]), "series \"k\"");
            assert_settled(&production, start);
            assert_eq!(production.next("k"), 51);
        }
    }
}
