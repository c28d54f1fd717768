//! PostgreSQL's way with the expressions of triggers, and with scopes that have several spellings.

use serialno_core::Definition;
use serialno_core::plan::{Column, ColumnKind};
use serialno_core::sql::Language;

use super::{SQL, catalog, values};
use crate::engine::sql::dialect::Step;
use crate::engine::sql::triggers::{self, Attached, Words};
use crate::engine::tables::{Filled, Resolved};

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

    /// The hash of a row goes by the type and collation of its fields.
    fn fold(&self, value: &str) -> String {
        format!(
            "(CASE WHEN {value} IS NOT NULL THEN pg_catalog.hash_record_extended(ROW({value}), 0) END)"
        )
    }

    fn spelling(&self, series: &str, fold: &str) -> String {
        format!(
            "SELECT known.scope FROM serialno.spelling known WHERE known.series = {series} AND known.fold = {fold}"
        )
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

/// Records each scope's spelling before anything else can: the one with counters, or else with most rows.
pub fn spellings(attached: &Attached) -> Option<Step> {
    let record = |(it, series, scope): (&Resolved, &Definition, &Column)| {
        let [column, scope] = [&it.column, scope].map(|it| SQL.name(&it.name));
        format!(
            "INSERT INTO serialno.spelling (series, fold, scope)
             SELECT {0}, fold, spelt FROM (
               SELECT {1} AS fold, pg_catalog.rtrim({scope}::text) COLLATE \"C\" AS spelt FROM {2}
               WHERE {column} IS NOT NULL AND {scope} IS NOT NULL
             ) numbered GROUP BY fold, spelt
             ORDER BY (SELECT pg_catalog.count(*) FROM serialno.sequence q WHERE q.key = {0} || ':' || spelt
                 OR q.key >= {0} || ':' || spelt || ':' AND q.key < {0} || ':' || spelt || ';') DESC,
               pg_catalog.count(*) DESC, spelt
             ON CONFLICT DO NOTHING",
            SQL.text(&series.name),
            Spoken.fold(&scope),
            attached.table.sql,
        )
    };
    let statements: Vec<String> = attached.folding().map(record).collect();
    (!statements.is_empty()).then(|| attached.spellings(statements))
}
