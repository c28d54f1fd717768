//! The values of the application's columns, whatever the connection's settings.

use serialno_core::plan::{Column, ColumnKind};
use serialno_core::sql::Series;

use super::SQL;

/// A number or a scope as text. Like a call's scope it goes through no cast, and 7.00 is 7.
pub fn text(column: &Column, row: &str) -> String {
    let value = format!("{row}{}", SQL.name(&column.name));
    match column.kind {
        ColumnKind::Integer if column.sql_type == "numeric" => {
            format!("pg_catalog.trim_scale({value})::pg_catalog.text")
        }
        ColumnKind::Label => {
            format!("CASE WHEN {value} IS NOT NULL THEN pg_catalog.concat({value}) END")
        }
        _ => format!("{value}::pg_catalog.text"),
    }
}

/// The day of a date column in the series' time zone. It is null beyond the years 1000 to 9999.
pub fn day(column: &Column, series: &Series) -> String {
    let value = SQL.name(&column.name);
    let day = match column.kind {
        ColumnKind::Instant => series.day_of(&value),
        _ => format!("{value}::pg_catalog.date"),
    };
    format!("CASE WHEN {} THEN {day} END", SQL.is_day(&day))
}
