//! What a trigger reads from the old row or the new one, as SQL.

use serde::Serialize;
use serialno_core::plan::{self, Column, ColumnKind};
use serialno_core::sql::{Language, Series, Stored};

use super::Words;
use crate::engine::tables::{Filled, Resolved};

/// An attached column in one row.
#[derive(Serialize)]
pub struct Cell {
    pub value: String,
    pub text: String,
    is_blank: String,
    /// Which series the row is due for, from 1, or 0.
    due: String,
}

/// One row, as one series sees it.
#[derive(Serialize)]
pub struct Placing {
    /// Never null, and cut where it is too long for any key.
    scope: Option<String>,
    /// The same for all spellings of the scope, where its column takes several as one.
    fold: Option<String>,
    /// The same for `v_scope`, where a number that the row brings can show a spelling of its own.
    shown_fold: Option<String>,
    raw_scope: Option<String>,
    date: Option<String>,
    /// Null where the row has no date, or none that a series can use.
    day: Option<String>,
    /// Whose settings its number is read with.
    scope_shown: String,
    is_ours: String,
    key: String,
    rows_key: String,
    number: String,
}

pub fn value(sql: Language, column: &Column, row: &str) -> String {
    format!("{row}{}", sql.name(&column.name))
}

/// A `NOT NULL` column that an insert leaves out may arrive as zero or as empty text.
pub fn is_blank(sql: Language, column: &Filled, row: &str) -> String {
    let number = &column.first().column;
    let value = value(sql, number, row);
    let series = column.attachments.iter().map(|it| it.1);
    match (number.kind, sql) {
        (ColumnKind::Integer, _) if plan::zero_is_blank(series) => {
            format!("(COALESCE({value}, 0) = 0)")
        }
        (ColumnKind::Integer, _) => format!("({value} IS NULL)"),
        (_, Language::Postgres) => {
            format!("({value} IS NULL OR rtrim({value}::text) COLLATE \"C\" = '')")
        }
        (_, Language::MySql) => format!("({value} IS NULL OR LENGTH(RTRIM({value})) = 0)"),
    }
}

impl Cell {
    pub fn new(words: &dyn Words, column: &Filled, row: &str) -> Self {
        let first = column.first();
        Self {
            value: value(words.language(), &first.column, row),
            text: words.as_text(&first.column, row),
            is_blank: is_blank(words.language(), column, row),
            due: match first.source.condition {
                Some(_) => words.choose(column, row),
                None => "1".into(),
            },
        }
    }
}

impl Placing {
    /// `scope` is what holds the row's scope once it is placed, and `v_day` holds its day.
    pub fn new(words: &dyn Words, it: &Resolved, series: &Series, scope: &str, row: &str) -> Self {
        let sql = words.language();
        let value = |column| value(sql, column, row);
        let stored = Stored {
            value: &value(&it.column),
            integer: it.column.kind == ColumnKind::Integer,
            scope,
            day: it.date.as_ref().map(|_| "v_day"),
            near: None,
        };
        let day = |date: &Column| {
            let day = match date.kind {
                ColumnKind::Instant => {
                    series.day_of(&words.as_instant(&self::value(sql, date, row)))
                }
                _ => format!("CAST({} AS DATE)", self::value(sql, date, row)),
            };
            format!("(CASE WHEN {} THEN {day} END)", sql.is_day(&day))
        };
        let text = |scope| {
            format!(
                "COALESCE(LEFT(RTRIM({}), 200), '')",
                words.as_text(scope, row)
            )
        };
        let reading = series.read(&stored);
        Self {
            scope: it.scope.as_ref().map(text),
            fold: (it.folding())
                .map(|(scope, folding)| sql.fold(folding, &words.as_text(scope, row))),
            shown_fold: (it.folding())
                .filter(|_| row == "NEW." && series.definition.shows_scope())
                .map(|(_, folding)| sql.fold(folding, "v_scope")),
            raw_scope: it.scope.as_ref().map(value),
            date: it.date.as_ref().map(value),
            day: it.date.as_ref().map(day),
            scope_shown: series.scope_of(&stored),
            is_ours: reading.is_ours,
            key: reading.key,
            rows_key: reading.rows_key,
            number: reading.number,
        }
    }
}
