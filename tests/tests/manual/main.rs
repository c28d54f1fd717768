//! The manual's SQL examples give what they say.

use serialno_tests::manual::Page;
use serialno_tests::pg;

#[test]
fn the_sql_reference_is_right() {
    Page::read("docs/sql.md").run_on(&pg::database().connect());
}

#[test]
fn the_page_on_modes_is_right() {
    Page::read("docs/modes.md").run_on(&pg::database().connect());
}

#[test]
fn the_page_on_document_numbers_is_right() {
    Page::read("docs/document-numbers.md").run_on(&pg::database().connect());
}
