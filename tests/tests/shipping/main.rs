//! Getting installed, and staying installed.
//!
//! The ignored tests need a release build or a second PostgreSQL. `make test-all` runs them.

mod comments;
mod copies;
mod manual;
mod packages;
mod pg_upgrade;
mod pgbouncer;
mod updates;

use serialno_tests::manual::Page;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// One section of the page on operations.
fn operations(heading: &str) -> Page {
    Page::read("docs/operations.md").section(heading)
}

/// Cargo gives every build of a library or program one path, so tests that need other builds take turns.
fn turn_to_build() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    serialno_tests::pg::Tree::for_tests();
    serialno_tests::command::binary();
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
