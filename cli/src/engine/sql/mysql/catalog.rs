//! Reading and storing series and sources.

use serialno_core::{Definition, Source};

use super::{Lock, SQL};
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::engine::stored::{self, Series};
use crate::error::{Error, Result};

/// Triggers follow their table through a rename, which a stored name does not.
const WITH_TRIGGER: &str = "JOIN (
    SELECT DISTINCT CAST(trigger_name AS CHAR) AS trigger_name, CAST(event_object_table AS CHAR) AS event_object_table
    FROM information_schema.triggers WHERE event_object_schema = DATABASE()
  ) t ON t.trigger_name = CONCAT(trigger_stem, '_insert')";

/// Where another table has taken a source's name, as in an online schema change, the name decides.
const IS_GONE: &str = "table_name NOT IN (SELECT name FROM (
    SELECT DISTINCT CAST(table_name AS CHAR) AS name FROM information_schema.tables WHERE table_schema = DATABASE()
  ) present)";

pub fn read(db: &mut Connection) -> Result<Catalog> {
    let sources = format!(
        "SELECT s.*, IFNULL(CAST(t.event_object_table AS CHAR), table_name) AS tbl, column_name AS col,
           row_condition AS `condition`, trigger_stem IS NOT NULL AS attached
         FROM serialno_sources s LEFT {WITH_TRIGGER} AND {IS_GONE}"
    );
    Ok(Catalog {
        series: series(db, None, Lock::No)?,
        sources: stored::sources(db, &sources)?,
        redis: None,
    })
}

pub fn series(db: &mut Connection, only: Option<&str>, lock: Lock) -> Result<Series> {
    let query = format!(
        "SELECT s.*, start_no AS start, max_no AS max, cycles AS cycle, resets AS reset, past_formats AS past
         FROM serialno_series s WHERE revision > 0 {} {}",
        only.map_or(String::new(), |name| format!("AND name = {}", SQL.text(name))),
        lock.in_mysql()
    );
    stored::series(db, &query)
}

/// Refuses a zone that this server cannot convert to.
pub fn check_zone(db: &mut Connection, series: &Definition) -> Result<()> {
    let Definition {
        name, time_zone, ..
    } = series;
    let converts = format!(
        "DUAL WHERE CONVERT_TZ('2027-01-01', '+00:00', {}) IS NOT NULL",
        SQL.text(time_zone)
    );
    // SYSTEM would change with the server, and an offset has the other sign on PostgreSQL.
    let is_name =
        time_zone.starts_with(char::is_alphabetic) && !time_zone.eq_ignore_ascii_case("SYSTEM");
    if serialno_core::fixed_offset(time_zone).is_some() || is_name && db.any(&converts)? {
        return Ok(());
    }
    Err(Error::new(
        format!("series \"{name}\" has the time zone \"{time_zone}\", which this server lacks"),
        "Use a name such as Asia/Tokyo, and load the server's zones with mysql_tzinfo_to_sql.",
    ))
}

/// Callers of a key with no series lock the gap where its row would be, and under traffic that gap
/// is never free. A table lock gets its turn, and adds a row that can be locked instead.
pub fn prepare_series(name: &str) -> Vec<String> {
    vec![format!(
        "LOCK TABLES serialno_series WRITE;
         INSERT IGNORE INTO serialno_series (name) VALUES ({}); UNLOCK TABLES",
        SQL.text(name)
    )]
}

/// The template is emptied, since only 0.1.0 keeps it true.
pub fn store_series(series: &Definition) -> String {
    let past: Vec<&str> = series.past_formats.iter().map(|it| it.as_str()).collect();
    format!(
        "UPDATE serialno_series SET revision = revision + 1, start_no = {}, step = {}, max_no = {},
           cycles = {}, format = {}, resets = '{}', time_zone = {}, year_starts = {}, template = '',
           mode = '{}', configurable = {}, prefix = {}, past_formats = {}
         WHERE name = {}",
        series.start,
        series.step,
        series.rule().max,
        series.cycle,
        nullable(series.format.as_ref().map(|it| it.as_str())),
        series.reset,
        SQL.text(&series.time_zone),
        series.year_starts,
        series.mode,
        series.configurable,
        SQL.text(&series.prefix),
        SQL.text(&serde_json::json!(past).to_string()),
        SQL.text(&series.name),
    )
}

pub fn store_folding(series: &Definition, folding: Option<&str>) -> Vec<String> {
    let (name, folding) = (SQL.text(&series.name), nullable(folding));
    vec![
        format!(
            "SELECT MAX(name) INTO @serialno_name FROM serialno_series WHERE name = {name} AND NOT (folding <=> {folding})"
        ),
        format!("UPDATE serialno_series SET folding = {folding} WHERE name = @serialno_name"),
    ]
}

/// A new attachment has an empty stem until its triggers are there.
pub fn store_source(source: &Source) -> Vec<String> {
    let (series, table, column) = source.identity();
    let values = [
        Some(series),
        Some(table),
        Some(column),
        source.scope_column.as_deref(),
        source.date_column.as_deref(),
        source.condition.as_deref(),
        source.attached.then_some(""),
        Some(source.own_numbers.as_str()),
        source.scope.as_deref(),
    ];
    let store = format!(
        "REPLACE INTO serialno_sources
           (series, table_name, column_name, scope_column, date_column, row_condition, trigger_stem,
            own_numbers, scope, chronological, copies)
         VALUES ({}, {}, {})",
        values.map(nullable).join(", "),
        source.chronological,
        source.copies,
    );
    vec![follow_renames(), store]
}

pub fn delete_source(source: &Source) -> Vec<String> {
    let delete = format!("DELETE FROM serialno_sources WHERE {}", row_of(source));
    vec![follow_renames(), delete]
}

/// The condition that picks the source's row.
pub fn row_of(source: &Source) -> String {
    let (series, table, column) = source.identity();
    let [series, table, column] = [series, table, column].map(|it| SQL.text(it));
    format!("series = {series} AND table_name = {table} AND column_name = {column}")
}

/// Stores the names that renamed tables have now, so that their rows can be found by them.
pub fn follow_renames() -> String {
    // Reading all triggers is slow, and this runs for each source.
    // A server that ignores the case of names may have one table on record in two spellings.
    format!(
        "SELECT COUNT(*) INTO @serialno_gone FROM serialno_sources WHERE {IS_GONE};
         UPDATE IGNORE serialno_sources {WITH_TRIGGER} AND {IS_GONE}
         SET table_name = t.event_object_table WHERE @serialno_gone > 0;
         UPDATE IGNORE serialno_sources SET table_name = LOWER(table_name) WHERE @@lower_case_table_names;
         DELETE FROM serialno_sources WHERE @@lower_case_table_names AND table_name <> LOWER(table_name)"
    )
}

fn nullable(text: Option<&str>) -> String {
    text.map_or("NULL".into(), |text| SQL.text(text))
}
