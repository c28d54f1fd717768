//! The manual's SQL examples give what they say.

use serialno_tests::manual::Page;
use serialno_tests::{on_every_edition, pg};

#[test]
fn the_sql_reference_is_right() {
    Page::read("docs/sql.md").run_on(&pg::database().connect());
}

#[test]
fn the_page_on_modes_is_right() {
    Page::read("docs/modes.md").run_on(&pg::database().connect());
}

#[test]
fn the_extensions_sql_on_document_numbers_is_right() {
    let page = Page::read("docs/document-numbers.md").section("In SQL, on the extension");
    page.run_on(&pg::database().connect());
}

on_every_edition! {
    fn the_example_of_an_attached_column_is_right(site) {
        let page = Page::read("docs/document-numbers.md").section("Attached columns");
        let statements = page.statements("sql");
        site.run(&statements[0].sql);
        site.apply(page.blocks("toml")[0]);
        for statement in &statements[1..] {
            match statement.error() {
                Some(sqlstate) => drop(site.fails(&statement.sql, sqlstate)),
                None => statement.check(&site.rows(&statement.sql)),
            }
        }
    }
}
