//! Attached columns of partitioned and inherited tables.

use serialno_tests::on_every_edition;
use serialno_tests::site::{AT_COMMIT, INVOICES, Site, invoices_with};

fn other_column_orders_and_quoted_names(site: &Site, at_commit: bool) {
    let table = r#""My Books"."In""voice""#;
    site.run(&format!(
        r#"CREATE SCHEMA "My Books";
        CREATE TABLE {table} (id int, "Nº %s" varchar(20), "Tenant's" int, "from" timestamp, "is.new" bool)
            PARTITION BY LIST ("Tenant's");
        CREATE TABLE one ("is.new" bool, gone int, "from" timestamp, "Tenant's" int, "Nº %s" varchar(20), id int);
        ALTER TABLE one DROP gone; INSERT INTO one VALUES (true, '2027-01-02', 1, 'INV-2027-0041', 0);
        ALTER TABLE {table} ATTACH PARTITION one FOR VALUES IN (1)"#
    ));
    let attach = |table: &str| {
        format!(
            r#"[[series.invoice.attach]]
            table = '{table}'
            column = 'Nº %s'
            scope_column = "Tenant's"
            date_column = 'from'
            condition = '"is.new"'
            at_commit = {at_commit}
            "#
        )
    };
    let file = format!(
        "[series.invoice]\nformat = 'INV-{{YYYY}}-{{n:4}}'\nreset = 'yearly'\n{}",
        attach(table)
    );
    site.apply(&file);
    site.run(&format!(
        "CREATE TABLE rest PARTITION OF {table} DEFAULT PARTITION BY HASH (id);
         CREATE TABLE leaf PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0)"
    ));
    site.run(&format!(
        "INSERT INTO {table} SELECT i, NULL, i, '2027-01-02', true FROM generate_series(1, 2) i"
    ));
    site.run(&format!(
        r#"INSERT INTO one (id, "Tenant's", "from") VALUES (3, 1, '2027-01-02');
           UPDATE {table} SET "Tenant's" = 2, "is.new" = true WHERE id = 3"#
    ));
    site.run(&format!(
        r#"UPDATE {table} SET "Nº %s" = NULL WHERE id = 1"#
    ));
    assert_eq!(
        site.texts(&format!(r#"SELECT "Nº %s" FROM {table} ORDER BY id"#)),
        [
            "INV-2027-0041",
            "INV-2027-0042",
            "INV-2027-0001",
            "INV-2027-0002"
        ],
    );
    site.refuses(&format!("{file}{}", attach("one")), "parent is attached");
}

/// Attaches a table of two partitions, and gives `first` or `second` a trigger that returns `row`.
fn with_a_trigger(site: &Site, file: &str, trigger: &str, partition: &str, row: &str) {
    site.run(&format!(
        "CREATE TABLE invoice (id int, number text, tenant int DEFAULT 1, issued date DEFAULT '2027-01-02', part int DEFAULT 1)
             PARTITION BY LIST (part);
         CREATE TABLE first PARTITION OF invoice FOR VALUES IN (1); CREATE TABLE second PARTITION OF invoice DEFAULT;
         CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN {row}; END$$;
         CREATE TRIGGER {trigger} BEFORE INSERT OR UPDATE ON {partition} FOR EACH ROW EXECUTE FUNCTION look()"
    ));
    site.apply(file);
}

on_every_edition! {
    #[needs(at_commit)]
    fn a_waiting_row_is_numbered_after_leaving_a_partition_with_a_later_trigger(site) {
        with_a_trigger(site, &invoices_with("", AT_COMMIT), "zzz_last", "first", "NEW");
        site.run("BEGIN; INSERT INTO invoice (id) VALUES (1); UPDATE invoice SET part = 2; COMMIT");
        assert_eq!(site.serials(), [1]);
    }

    #[needs(postgres)]
    fn a_row_that_is_dropped_between_partitions_costs_the_next_one_nothing(site) {
        with_a_trigger(site, INVOICES, "a_first", "second", "NULL");
        site.run("INSERT INTO invoice (id) VALUES (1)");
        site.run("DO $$BEGIN UPDATE invoice SET part = 2; INSERT INTO invoice (id) VALUES (2); END$$");
        assert_eq!(site.serials(), [2]);
    }

    #[needs(postgres)]
    fn partitions_with_other_column_orders_and_quoted_names_work(site) {
        other_column_orders_and_quoted_names(site, false);
    }

    #[needs(at_commit)]
    fn partitions_with_other_column_orders_and_quoted_names_work_at_commit(site) {
        other_column_orders_and_quoted_names(site, true);
    }

    fn a_change_of_partition_is_an_update(site) {
        site.in_each_gapless_way(|site, way| {
            let table = "CREATE TABLE invoice (id int, number varchar(20), tenant int DEFAULT 1, issued date DEFAULT '2027-01-02', status varchar(9))";
            site.run(&site.pick(
                format!(
                    "{table} PARTITION BY LIST (status); CREATE TABLE drafts PARTITION OF invoice FOR VALUES IN ('draft');
                     CREATE TABLE posted PARTITION OF invoice FOR VALUES IN ('posted'); CREATE TABLE paid PARTITION OF invoice DEFAULT"
                ),
                format!(
                    "{table} PARTITION BY LIST COLUMNS (status)
                     (PARTITION drafts VALUES IN ('draft'), PARTITION posted VALUES IN ('posted'), PARTITION paid VALUES IN ('paid'))"
                ),
            ));
            site.run("INSERT INTO invoice (id, status) VALUES (1, 'posted')");
            site.apply(&way.invoices("condition = \"status <> 'draft'\"\nown_numbers = 'refuse'"));
            site.run("INSERT INTO invoice (id, status) VALUES (2, 'posted'), (3, 'posted'), (4, 'draft')");
            site.refused("UPDATE invoice SET status = 'paid', number = 'other' WHERE id = 2", "22023", "cannot change");
            site.refused("UPDATE invoice SET status = 'paid', tenant = 2 WHERE id = 2", "22023", "cannot move");
            site.run("UPDATE invoice SET status = 'paid', number = NULL WHERE id = 2");
            site.run("UPDATE invoice SET status = 'paid'");
            site.run("BEGIN; INSERT INTO invoice (id, status) VALUES (5, 'posted'); UPDATE invoice SET status = 'paid' WHERE id = 5; COMMIT");
            assert_eq!((site.serials(), site.peek("invoice:1:2027")), (vec![0, 1, 2, 3, 4], Some(4)));
            site.refused("INSERT INTO invoice (id, status, number) VALUES (6, 'paid', 'INV-2027-0004')", "22023", "own number");
        });
    }

    #[needs(postgres)]
    fn conflicts_and_own_numbers_work_in_a_partition_that_is_added_later(site) {
        site.in_each_gapless_way(|site, way| {
            site.run("CREATE TABLE invoice (id int PRIMARY KEY, number text, tenant int DEFAULT 1, issued date DEFAULT '2027-01-02') PARTITION BY RANGE (id)");
            site.apply(&way.invoices(""));
            site.run("CREATE TABLE part PARTITION OF invoice DEFAULT");
            site.run(&site.ignoring("invoice (id) VALUES (1), (1), (2)"));
            site.run(&site.upsert("part (id) VALUES (1), (3)", &["number"]));
            site.run("INSERT INTO part (id, number) VALUES (4, 'INV-2027-0004'); INSERT INTO invoice (id) VALUES (5)");
            assert_eq!(site.serials(), [1, 2, 3, 4, 5]);
            assert_eq!(site.check(), [""; 0]);
            site.run("ALTER TABLE part DISABLE TRIGGER USER");
            assert_eq!(site.check(), ["invoice.number trigger"]);
        });
    }

    #[needs(postgres)]
    fn the_rows_of_an_inheriting_table_count_and_are_guarded(site) {
        site.in_each_gapless_way(|site, way| {
            site.create_invoices();
            site.run("CREATE TABLE child () INHERITS (invoice); INSERT INTO child (id, number) VALUES (0, 'INV-2027-0001')");
            site.apply(&way.invoices(""));
            assert_eq!(site.invoice(), "INV-2027-0002");
            site.run("INSERT INTO child (id, number) VALUES (8, 'INV-2027-0003'); INSERT INTO child (id) VALUES (9)");
            site.refused("UPDATE invoice SET number = 'other' WHERE id = 0", "22023", "cannot change");
            assert_eq!(site.serials(), [1, 2, 3, 4]);
            assert_eq!((site.audit("invoice"), site.check()), (vec![], vec![]));
        });
    }
}
