//! The page's way to dump one schema.

use crate::site::{Site, on_each};
use serialno_tests::manual::Page;

fn one_schema_restores_with_its_counters(site: &Site) {
    let (db, serialno) = (site.postgres(), site.serialno());
    site.deploy_plain_sql();
    let insert = "INSERT INTO invoice (tenant_id, issued_on)
        VALUES ('6f1c2b1e-8a54-4c0b-9d3e-0a7b5c4d2e11', '2027-03-01') RETURNING number";
    assert_eq!(db.connect().text(insert), "INV-2027-000001");
    assert_eq!(serialno.ok(&["next", "ticket", "-n", "2"]), "1\n2\n");

    let lines = Page::read("docs/orms.md").blocks("sh").concat();
    let is_ours = |line: &&str| line.starts_with("pg_dump") && line.ends_with(site.edition());
    let line = lines.lines().find(is_ours).expect("a line for the edition");
    let line = line.replace('\'', "");
    let options = line.split(' ').filter(|word| word.starts_with("--"));
    let script = db.dump("postgres", &options.collect::<Vec<_>>());

    let restored = db.server().empty_database("");
    // A dump that names public creates it.
    restored.connect().run("DROP SCHEMA public");
    restored.psql("postgres", &script);
    assert_eq!(restored.connect().text(insert), "INV-2027-000002");
    assert_eq!(restored.connect().next("ticket"), 3);
}

on_each!(postgres one_schema_restores_with_its_counters);
