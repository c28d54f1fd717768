//! More than one server: standbys, replicas and failovers.

mod mysql;
mod postgres;

use serialno_tests::manual::Page;

/// One section of the page on operations.
fn operations(heading: &str) -> Page {
    Page::read("docs/operations.md").section(heading)
}
