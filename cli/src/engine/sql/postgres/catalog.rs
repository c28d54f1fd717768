//! Storing and locking series and sources.

use serialno_core::{Definition, Source};

use super::{Lock, SQL, templates};
use crate::connection::Connection;
use crate::engine::postgres;
use crate::engine::stored::Series;
use crate::engine::tables::{Described, Resolved};
use crate::error::{Error, Result};

const INVALID_PARAMETER: &str = "22023";

pub fn optional(text: Option<&str>) -> String {
    text.map_or("NULL".into(), |text| SQL.text(text))
}

pub fn array<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    let texts: Vec<String> = texts.into_iter().map(|it| SQL.text(it.as_ref())).collect();
    format!("ARRAY[{}]::pg_catalog.text[]", texts.join(", "))
}

/// The values of a row of `serialno.series`, between its name and its digest.
pub fn fields(series: &Definition) -> String {
    let format = series.format.as_ref().map(ToString::to_string);
    let prefix = Some(&*series.prefix).filter(|it| !it.is_empty());
    [
        SQL.text(series.mode.as_str()),
        series.start.to_string(),
        series.step.to_string(),
        series.max.map_or("NULL".into(), |max| max.to_string()),
        series.cycle.to_string(),
        optional(format.as_deref()),
        SQL.text(series.reset.as_str()),
        SQL.text(&series.time_zone),
        series.year_starts.to_string(),
        series.prefetch.to_string(),
        array(series.past_formats.iter().map(ToString::to_string)),
        series.configurable.to_string(),
        optional(prefix),
    ]
    .join(", ")
}

/// Stands for the whole definition, in its row and in all that is compiled from it.
pub fn digest(series: &Definition) -> i64 {
    let hash = templates::hash(&format!("{}:{}", series.name, fields(series)));
    i64::from_str_radix(&hash[..15], 16).expect("hexadecimal digits")
}

pub fn row(series: &Definition, folding: &str) -> String {
    let (name, fields) = (SQL.text(&series.name), fields(series));
    format!("({name}, {fields}, {}, {folding})", digest(series))
}

pub fn series(db: &mut Connection, only: Option<&str>, lock: Lock) -> Result<Series> {
    match (lock, only) {
        (Lock::No, _) => 0,
        (Lock::Share, Some(name)) => {
            db.run(format!("SELECT serialno.share_series({})", SQL.text(name)))?
        }
        (_, only) => {
            let names = only.map_or("NULL".into(), |name| array([name]));
            db.run(format!("SELECT serialno.lock_series({names})"))?
        }
    };
    let filter = only.map(|name| format!("WHERE name = {}", SQL.text(name)));
    postgres::series(db, &filter.unwrap_or_default())
}

/// A writer that waited for its table then runs the new triggers, so none is ever out of date.
pub fn lock_for_deploy(tables: &[&Described], series: &[&str]) -> Vec<String> {
    if tables.is_empty() && series.is_empty() {
        return Vec::new();
    }
    vec![format!(
        "SELECT serialno.lock_for_deploy({}::pg_catalog.regclass[], {})",
        array(tables.iter().map(|it| &it.sql)),
        array(series)
    )]
}

/// A zone that the server lacks also ends the open transaction.
pub fn check_zone(db: &mut Connection, series: &Definition) -> Result<()> {
    match db.run(format!("SELECT {}", series.sql(SQL).today())) {
        Err(error) if error.has_code(INVALID_PARAMETER) => Err(Error::new(
            format!(
                "cannot define series \"{}\": the server knows no time zone \"{}\"",
                series.name, series.time_zone
            ),
            "Use a name from pg_timezone_names, such as Asia/Tokyo, or an offset such as +09:00.",
        )),
        result => result.map(drop),
    }
}

pub fn store_series(series: &Definition) -> Vec<String> {
    vec![format!(
        "WITH replaced AS ({} RETURNING folding) INSERT INTO serialno.series VALUES {}",
        delete_series(&series.name),
        row(series, "(SELECT folding FROM replaced)")
    )]
}

/// The built-in series may have no row yet.
pub fn store_folding(series: &Definition, folding: Option<&str>) -> Vec<String> {
    vec![format!(
        "INSERT INTO serialno.series AS s VALUES {} ON CONFLICT (name) DO UPDATE SET folding = excluded.folding
         WHERE s.folding IS DISTINCT FROM excluded.folding",
        row(series, &optional(folding))
    )]
}

pub fn delete_series(name: &str) -> String {
    format!(
        "DELETE FROM serialno.series WHERE name = {}",
        SQL.text(name)
    )
}

pub fn store_source(resolved: &Resolved) -> Vec<String> {
    let source = &resolved.source;
    let values = [
        SQL.text(&source.series),
        SQL.text(&resolved.table.sql),
        SQL.text(&source.column),
        optional(source.scope_column.as_deref()),
        optional(source.date_column.as_deref()),
        optional(source.condition.as_deref()),
        source.attached.to_string(),
        source.at_commit.to_string(),
        SQL.text(source.own_numbers.as_str()),
        source.chronological.to_string(),
        optional(source.scope.as_deref()),
        source.copies.to_string(),
    ];
    let insert = format!("INSERT INTO serialno.source VALUES ({})", values.join(", "));
    vec![delete_in(source, &resolved.table.sql), insert]
}

pub fn delete_source(source: &Source) -> Vec<String> {
    vec![delete_in(source, &source.table)]
}

/// It also removes the sources of tables that have been dropped, which nothing shows.
fn delete_in(source: &Source, table: &str) -> String {
    format!(
        "DELETE FROM serialno.source
         WHERE series = {} AND tbl = pg_catalog.to_regclass({}) AND col = {}
           OR NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid = tbl)",
        SQL.text(&source.series),
        SQL.text(table),
        SQL.text(&source.column)
    )
}
