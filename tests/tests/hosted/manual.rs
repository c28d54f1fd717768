//! The examples of docs/hosted.md.

use serialno_tests::manual::Page;
use serialno_tests::site::{Edition, Site};

#[test]
fn the_first_steps_work_as_written() {
    let site = Site::empty(Edition::Hosted);
    let page = Page::read("docs/hosted.md").section("First steps");
    let (db, _) = site.postgres_database();
    let page = page.replace("'shop'", &format!("'{}'", db.role("shop")));
    let [table, _] = page.blocks("sql")[..] else {
        panic!("two examples");
    };
    site.run(table);
    site.serialno.ok(&["migrate"]);
    site.apply(page.blocks("toml")[0]);
    for statement in &page.statements("sql")[1..] {
        statement.check(&site.rows(&statement.sql));
    }
    assert_eq!(site.counters().len(), 2);
}
