//! The edition's own tables.

use super::Layout;
use crate::connection::Connection;
use crate::error::{Error, Result};

pub const LAYOUT: Layout = Layout {
    folder: "postgres",
    history: "serialno.history",
    create_history: include_str!("../../../../../migrations/postgres/history.sql"),
    tables: &[
        ("serialno.sequence", 1),
        ("serialno.series", 1),
        ("serialno.source", 1),
        ("serialno.voided", 1),
        ("serialno.latest_day", 1),
        ("serialno.spelling", 1),
        ("serialno.scope_setting", 1),
        ("serialno.stock", 1),
        ("serialno.lane", 1),
        ("serialno.rights_given", 1),
    ],
    catalog_since: 1,
    counters: "serialno.sequence",
};

pub fn present(db: &mut Connection) -> Result<Vec<String>> {
    db.column(
        "SELECT pg_catalog.concat('serialno.', relname) FROM pg_catalog.pg_class
         WHERE relnamespace = pg_catalog.to_regnamespace('serialno') AND relkind = 'r'",
    )
}

/// The routines trust whatever the schema holds, so it must be empty or serialno's own.
pub fn refuse_strangers(present: &[String]) -> Result<()> {
    match present.first() {
        Some(table) if !present.iter().any(|it| it == LAYOUT.history) => Err(Error::new(
            format!("the schema serialno has a table that `migrate` did not record: {table}"),
            "Rename that schema, or restore serialno.history if it was dropped.",
        )),
        _ => Ok(()),
    }
}
