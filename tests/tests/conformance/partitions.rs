//! Attached columns of partitioned and inherited tables.

use serialno_tests::on_every_edition;
use serialno_tests::site::Site;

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

on_every_edition! {
    #[needs(postgres)]
    fn partitions_with_other_column_orders_and_quoted_names_work(site) {
        other_column_orders_and_quoted_names(site, false);
    }

    #[needs(at_commit)]
    fn partitions_with_other_column_orders_and_quoted_names_work_at_commit(site) {
        other_column_orders_and_quoted_names(site, true);
    }
}
