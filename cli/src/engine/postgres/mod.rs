//! What the two editions for PostgreSQL have in common.

mod describe;

use serialno_core::Definition;
use serialno_core::sql::Language;

pub use describe::describe;

use super::calls::Document;
use super::stored::{self, Series};
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::error::{ErrorKind, Result};
use crate::patience::{LOCK_ATTEMPT_SECONDS, retry};
use crate::script::DEPLOY_LOCK;

/// What a new connection finds.
pub struct Server {
    /// The quoted schema of the `next_*` functions, where the extension is installed.
    pub extension_schema: Option<String>,
    pub is_read_only: bool,
}

pub fn greet(db: &mut Connection) -> Result<Server> {
    let mut rows = db.rows(
        "SELECT (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'serialno'),
           current_setting('transaction_read_only')::boolean",
    )?;
    let (extension_schema, is_read_only) = rows.pop().unwrap_or_default();
    Ok(Server {
        extension_schema,
        is_read_only,
    })
}

/// Does `work` in one transaction, after any other deploy's, until it gets its locks.
pub fn deploy<T>(
    db: &mut Connection,
    mut work: impl FnMut(&mut Connection) -> Result<T>,
) -> Result<T> {
    let begin = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SELECT pg_advisory_xact_lock({DEPLOY_LOCK});
         SET LOCAL lock_timeout = '{LOCK_ATTEMPT_SECONDS}s'"
    );
    retry(ErrorKind::Busy, db.lock_timeout, || {
        db.transaction(&begin, &mut work)
    })
}

/// The series that `ending` picks, or locks, and the built-in one.
pub fn series(db: &mut Connection, ending: &str) -> Result<Series> {
    let query = format!("SELECT *, to_json(past_formats) AS past FROM serialno.series {ending}");
    let mut all = stored::series(db, &query)?;
    if let Some(builtin) = Definition::builtin(Definition::NEXT_SERIAL) {
        all.entry(builtin.name.clone()).or_insert(builtin);
    }
    Ok(all)
}

pub fn catalog(db: &mut Connection) -> Result<Catalog> {
    Ok(Catalog {
        series: series(db, "")?,
        sources: stored::sources(db, "TABLE serialno.sources")?,
        redis: None,
    })
}

/// The query that takes `count` formatted numbers, from the functions in `schema`.
pub fn next_numbers(schema: &str, document: Document, count: u64) -> String {
    let arguments = document.arguments(Language::Postgres);
    format!("SELECT {schema}.next_number({arguments}) FROM generate_series(1, {count})")
}
