//! Reading series and sources, and recording sources.

use std::collections::BTreeMap;

use serialno_core::{Change, Definition, Format};
use sqlx::Row;
use sqlx::mysql::MySqlRow;

use super::{MySql, tables};
use crate::catalog::{Catalog, Source};
use crate::error::{Error, Result};

pub async fn read(db: &mut MySql) -> Result<Catalog> {
    Ok(Catalog {
        series: series(db, "").await?,
        sources: sources(db).await?,
        redis: None,
    })
}

/// The original's table, with no serialno beside it, has counters and no series.
pub async fn read_if_installed(db: &mut MySql) -> Result<Catalog> {
    if db.has_table("serialno_sources").await? {
        return read(db).await;
    }
    // It refuses a table of another shape, whose keys would mean something else.
    tables::plan(db).await?;
    Ok(Catalog::default())
}

/// The series that `clause` picks, or locks, at the end of a `WHERE`.
pub async fn series(db: &mut MySql, clause: &str) -> Result<BTreeMap<String, Definition>> {
    let query = format!(
        "SELECT name, start_no, step, max_no, cycles, format, resets, time_zone, year_starts,
           past_formats
         FROM serialno_series WHERE revision > 0 {clause}"
    );
    let mut all = BTreeMap::new();
    db.stream(query, |row| {
        let series = definition(row)?;
        all.insert(series.name.clone(), series);
        Ok(())
    })
    .await?;
    Ok(all)
}

fn definition(row: &MySqlRow) -> Result<Definition> {
    let mut series = Definition::new(row.try_get(0)?)?.changed(&Change {
        start: row.try_get(1)?,
        step: row.try_get(2)?,
        max: row.try_get(3)?,
        cycle: row.try_get(4)?,
        format: row.try_get(5)?,
        reset: row.try_get(6)?,
        time_zone: row.try_get(7)?,
        year_starts: row.try_get(8)?,
        ..Change::default()
    })?;
    let past: Option<&str> = row.try_get(9)?;
    let past: Vec<String> = serde_json::from_str(past.unwrap_or("[]")).map_err(|error| {
        let message = format!(
            "the past formats of series \"{}\" are damaged: {error}",
            series.name
        );
        Error::new(message, "Restore its row of serialno_series from a backup.")
    })?;
    for format in past {
        series.past_formats.push(Format::new(&format)?);
    }
    Ok(series)
}

async fn sources(db: &mut MySql) -> Result<Vec<Source>> {
    // Triggers follow their table through a rename, which a stored name does not.
    let query = "SELECT series, IFNULL(CAST(t.event_object_table AS CHAR), table_name), column_name,
          scope_column, date_column, row_condition, trigger_stem IS NOT NULL
        FROM serialno_sources LEFT JOIN information_schema.triggers t
          ON t.trigger_schema = DATABASE() AND CAST(t.trigger_name AS CHAR) = CONCAT(trigger_stem, '_insert')
        ORDER BY 1, 2, 3";
    let source = |(series, table, column, scope_column, date_column, condition, attached)| Source {
        series,
        table,
        column,
        scope_column,
        date_column,
        condition,
        attached,
        at_commit: false,
    };
    Ok(db.rows(query).await?.into_iter().map(source).collect())
}

/// Stores the names that renamed tables have now, so that their rows can be found by them.
pub async fn follow_renames(db: &mut MySql) -> Result<()> {
    db.run(
        "UPDATE serialno_sources JOIN information_schema.triggers t
           ON t.trigger_schema = DATABASE() AND CAST(t.trigger_name AS CHAR) = CONCAT(trigger_stem, '_insert')
         SET table_name = t.event_object_table",
    )
    .await
}

pub async fn save_source(
    db: &mut MySql,
    source: &Source,
    trigger_stem: Option<&str>,
) -> Result<()> {
    sqlx::query(
        "REPLACE INTO serialno_sources
           (series, table_name, column_name, scope_column, date_column, row_condition, trigger_stem)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
    )
    .bind(&source.series)
    .bind(&source.table)
    .bind(&source.column)
    .bind(&source.scope_column)
    .bind(&source.date_column)
    .bind(&source.condition)
    .bind(trigger_stem)
    .execute(&mut db.connection)
    .await?;
    Ok(())
}

pub async fn delete_source(db: &mut MySql, source: &Source) -> Result<()> {
    sqlx::query(
        "DELETE FROM serialno_sources WHERE series = ? AND table_name = ? AND column_name = ?",
    )
    .bind(&source.series)
    .bind(&source.table)
    .bind(&source.column)
    .execute(&mut db.connection)
    .await?;
    Ok(())
}
