//! MySQL's way with the expressions of triggers.

use serialno_core::plan::{Column, ColumnKind};
use serialno_core::sql::Language;

use super::describe::as_text;
use super::{MySql, SQL};
use crate::engine::sql::triggers::{self, Words};
use crate::engine::tables::Filled;

impl Words for MySql {
    fn language(&self) -> Language {
        SQL
    }

    fn settings(&self) -> [&'static str; 2] {
        [
            "SET @serialno_correcting = 1",
            "SET @serialno_restoring = 1",
        ]
    }

    fn as_text(&self, column: &Column, row: &str) -> String {
        as_text(column, row)
    }

    /// A trigger sees a timestamp in the connection's zone. The zero one is no instant.
    fn as_instant(&self, value: &str) -> String {
        format!(
            "(TIMESTAMP('1970-01-01') + INTERVAL FLOOR(NULLIF(UNIX_TIMESTAMP({value}), 0)) SECOND)"
        )
    }

    fn differ(&self, column: &Column) -> String {
        let [old, new] = ["OLD", "NEW"].map(|row| format!("{row}.{}", SQL.name(&column.name)));
        match column.kind {
            ColumnKind::Text => format!("(NOT CAST({old} AS BINARY) <=> CAST({new} AS BINARY))"),
            _ => format!("(NOT {old} <=> {new})"),
        }
    }

    fn choose(&self, column: &Filled, row: &str) -> String {
        triggers::choosing(SQL, column, row, &column.first().table.sql)
    }
}
