//! Where a row's scope comes from, and which spellings are one scope.

use serialno_tests::site::{INVOICES, Site, invoices_with};
use serialno_tests::{assert_distinct, on_every_edition};

/// Creates and attaches a table for each of the tenants `acme` and `beta`.
fn table_for_each_tenant(site: &Site) {
    let mut file = String::from("[series.s]\nformat = '{scope}-{n}'\n");
    for tenant in ["acme", "beta"] {
        site.run(&format!("CREATE TABLE {tenant} (id int, no varchar(20) UNIQUE); INSERT INTO {tenant} VALUES (0, '{tenant}-7')"));
        file += &format!(
            "[[series.s.attach]]\ntable = '{tenant}'\ncolumn = 'no'\nscope = '{tenant}'\n"
        );
    }
    site.apply(&file);
    assert_eq!(site.apply(&file), "up to date\n");
}

/// A column's type that ignores case.
fn case_blind(site: &Site) -> &'static str {
    site.run(site.pick("CREATE EXTENSION citext", "DO 0"));
    site.pick(
        "citext",
        "varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci",
    )
}

/// Asserts that no two spellings of `acme` get one number, in a scope column of this type.
fn spellings_never_share_a_number(site: &Site, column: &str) {
    site.run(&format!(
        "CREATE TABLE t (tenant {column}, n int); INSERT INTO t VALUES ('ACME', 1)"
    ));
    site.apply("[series.s]\nattach = [{ table = 't', column = 'n', scope_column = 'tenant' }]");
    let insert = |tenant| format!("INSERT INTO t (tenant) VALUES ('{tenant}')");
    let mut answers = vec![site.ask(&insert("acme")), site.ask(&insert("Acme"))];
    site.run(&insert("ACME"));
    let other = site.connect();
    site.run(&format!("BEGIN; {}", insert("beta")));
    let rival = other.start(&insert("Beta"));
    rival.settle();
    site.run("COMMIT");
    answers.push(rival.finish());
    for answer in answers {
        assert!(
            answer.result.is_ok() || answer.sqlstate() == Some("22023"),
            "{answer:?}"
        );
    }
    for tenant in ["acme", "beta"] {
        assert_distinct(site.ints(&format!("SELECT n FROM t WHERE tenant = '{tenant}'")));
    }
    assert_eq!((site.audit("s"), site.check()), (vec![], vec![]));
}

on_every_edition! {
    fn a_fixed_scope_gives_a_table_its_own_counter(site) {
        table_for_each_tenant(site);
        site.run("INSERT INTO acme (id) VALUES (1), (2); INSERT INTO beta VALUES (1, 'beta-20'), (2, NULL)");
        assert_eq!(site.texts("SELECT no FROM acme WHERE id = 2 UNION ALL SELECT no FROM beta WHERE id = 2"), ["acme-9", "beta-21"]);
        assert_eq!(site.counters(), ["s:acme 9", "s:beta 21"]);
    }

    fn a_fixed_scope_reads_and_locks_no_other_scopes_table(site) {
        table_for_each_tenant(site);
        let other = site.connect();
        // MySQL would lock the counters along with a table that has triggers.
        other.run(site.pick("BEGIN; LOCK TABLE beta", "ALTER TABLE beta DROP no"));
        site.serialno.ok(&["sync", "s", "--scope", "acme", "--lock-timeout", "5"]);
        site.serialno.ok(&["rewind", "s:acme", "--lock-timeout", "5"]);
        site.run("INSERT INTO acme (id) VALUES (1)");
        assert_eq!((site.peek("s:acme"), site.next("s:new")), (Some(8), 1));
    }

    fn a_fixed_scope_excludes_a_scope_column(site) {
        site.create_invoices();
        site.refuses(&invoices_with("", "scope = 'acme'"), "scope_column");
    }

    fn spellings_that_the_scope_column_takes_as_one_never_share_a_number(site) {
        spellings_never_share_a_number(site, case_blind(site));
    }

    fn attaching_keeps_to_the_spelling_that_has_a_counter(site) {
        let column = case_blind(site);
        for (name, fields, key) in [("s", "", "s:acme"), ("y", "reset = 'yearly'", "y:acme:2027")] {
            site.run(&format!(
                "CREATE TABLE {name} (tenant {column}, n int, day date DEFAULT '2027-01-02');
                 INSERT INTO {name} (tenant, n) VALUES ('ACME', 1), ('ACME', 2), ('acme', 3)"
            ));
            site.serialno.ok(&["advance", key, "50"]);
            site.apply(&format!(
                "[series.{name}]\n{fields}
                 attach = [{{ table = '{name}', column = 'n', scope_column = 'tenant', date_column = 'day' }}]"
            ));
            site.run(&format!("INSERT INTO {name} (tenant) VALUES ('ACME')"));
            assert_eq!(site.int(&format!("SELECT max(n) FROM {name}")), 51);
        }
    }

    #[needs(icu)]
    fn spellings_that_a_collation_takes_as_one_never_share_a_number(site) {
        site.run("CREATE COLLATION blind (provider = icu, locale = '@colStrength=primary', deterministic = false)");
        spellings_never_share_a_number(site, "text COLLATE blind");
    }

    fn spellings_that_the_scope_column_tells_apart_count_apart(site) {
        let column = site.pick("text", "varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
        site.run(&format!("CREATE TABLE t (tenant {column}, n int, UNIQUE (tenant, n))"));
        site.apply("[series.s]\nattach = [{ table = 't', column = 'n', scope_column = 'tenant' }]");
        site.run("INSERT INTO t (tenant) VALUES ('acme'), ('Acme'), ('acme')");
        assert_eq!(site.counters(), ["s:Acme 1", "s:acme 2"]);
    }

    fn a_unique_index_on_the_number_alone_needs_numbers_that_show_their_scope(site) {
        site.create_invoices();
        site.run("CREATE UNIQUE INDEX alone ON invoice (number)");
        site.refuses(INVOICES, "unique index");
        site.apply(&INVOICES.replace("INV-", "{scope}-"));
        site.run("INSERT INTO invoice (tenant) VALUES (1), (2)");
        assert_eq!(site.numbers(), ["1-2027-0001", "2-2027-0001"]);
        site.refuses(INVOICES, "unique index");
    }

    fn attaching_creates_the_counters_for_what_the_table_holds(site) {
        site.create_invoices();
        site.run("INSERT INTO invoice (tenant, number) VALUES (1, 'INV-2026-0004'), (1, 'INV-2027-0002'), (2, 'INV-2027-0009'), (3, 'x')");
        site.apply(INVOICES);
        assert_eq!(site.counters(), ["invoice:1:2026 4", "invoice:1:2027 2", "invoice:2:2027 9"]);
    }
}
