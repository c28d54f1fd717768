//! MySQL's way with the expressions of triggers, and with scopes that have several spellings.

use serialno_core::plan::{Column, ColumnKind};
use serialno_core::sql::Language;
use serialno_core::{Definition, Reset};

use super::describe::as_text;
use super::{MySql, SQL, Step};
use crate::engine::sql::triggers::{self, Attached, Words};
use crate::engine::tables::{Filled, Resolved};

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

    fn fold(&self, value: &str) -> String {
        format!("UNHEX(SHA2(WEIGHT_STRING(RTRIM({value})), 256))")
    }

    fn spelling(&self, series: &str, fold: &str) -> String {
        format!(
            "SELECT known.scope FROM serialno_spellings AS known WHERE known.series = {series} AND known.fold = {fold}"
        )
    }

    fn choose(&self, column: &Filled, row: &str) -> String {
        triggers::choosing(SQL, column, row, &column.first().table.sql)
    }
}

/// Records each scope's spelling before anything else can: the one with counters, or else with most rows.
pub fn spellings(dialect: MySql, attached: &Attached) -> Option<Step> {
    let record = |(it, series, scope): (&Resolved, &Definition, &Column)| {
        let text = format!("RTRIM({}) COLLATE utf8mb4_bin", as_text(scope, ""));
        let [column, scope] = [&it.column, scope].map(|it| SQL.name(&it.name));
        let counted = match series.reset {
            Reset::Never => "`key`",
            _ => "LEFT(`key`, CHAR_LENGTH(`key`) - LOCATE(':', REVERSE(`key`)))",
        };
        format!(
            "INSERT IGNORE INTO serialno_spellings (series, fold, scope)
             SELECT {0}, fold, spelt FROM (
               SELECT {1} AS fold, {text} AS spelt FROM {2} WHERE {column} IS NOT NULL AND CHAR_LENGTH({scope}) <= 191
             ) AS numbered LEFT JOIN (
               SELECT DISTINCT {counted} AS counted FROM `sequence` WHERE `key` >= CONCAT({0}, ':') AND `key` < CONCAT({0}, ';')
             ) AS counters ON counted = CONCAT({0}, ':', spelt)
             GROUP BY fold, spelt ORDER BY COUNT(counted) DESC, COUNT(*) DESC, spelt",
            SQL.text(&series.name),
            dialect.fold(&scope),
            attached.table.sql,
        )
    };
    // In this isolation level the rows are read without locks.
    let unlocked = |it| ["SET TRANSACTION ISOLATION LEVEL READ COMMITTED".into(), it];
    let statements: Vec<String> = attached.folding().map(record).flat_map(unlocked).collect();
    (!statements.is_empty()).then(|| attached.spellings(statements))
}
