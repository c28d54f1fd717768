//! Where a row's scope comes from.

use serialno_tests::on_every_edition;
use serialno_tests::site::{INVOICES, Site, invoices_with};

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
