//! PostgreSQL's way with the expressions of triggers.

use serialno_core::Definition;
use serialno_core::plan::{Column, ColumnKind};
use serialno_core::sql::Language;

use super::{SQL, catalog, values};
use crate::engine::sql::triggers::{self, Words};
use crate::engine::tables::Filled;

pub struct Spoken;

impl Words for Spoken {
    fn language(&self) -> Language {
        SQL
    }

    fn settings(&self) -> [&'static str; 2] {
        [
            "SET LOCAL serialno.correcting = on",
            "SET serialno.restoring = on",
        ]
    }

    fn as_text(&self, column: &Column, row: &str) -> String {
        format!("({})", values::text(column, row))
    }

    fn as_instant(&self, value: &str) -> String {
        value.to_owned()
    }

    fn differ(&self, column: &Column) -> String {
        let [old, new] = ["OLD.", "NEW."].map(|row| match column.kind {
            ColumnKind::Text | ColumnKind::Label => {
                format!("{} COLLATE \"C\"", self.as_text(column, row))
            }
            _ => format!("{row}{}", SQL.name(&column.name)),
        });
        format!("({old} IS DISTINCT FROM {new})")
    }

    fn choose(&self, column: &Filled, row: &str) -> String {
        format!(
            "serialno_triggers.{}({})",
            chooser(column),
            row.trim_end_matches('.')
        )
    }

    fn digest(&self, series: &Definition) -> Option<String> {
        Some(catalog::digest(series).to_string())
    }
}

/// The function that tells which of a column's series a row is due for.
pub fn chooser(column: &Filled) -> String {
    format!("due_{}", triggers::tag(column.first()))
}
