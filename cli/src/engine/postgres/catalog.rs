//! Reading series, sources and the Redis settings.

use serialno_core::{Change, Definition, Format};
use sqlx::Row;
use sqlx::postgres::PgRow;

use super::Postgres;
use crate::catalog::{Catalog, Redis, Source};
use crate::error::Result;

pub async fn read(db: &mut Postgres) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let builtin = Definition::builtin(Definition::NEXT_SERIAL);
    catalog
        .series
        .extend(builtin.map(|series| (series.name.clone(), series)));
    for row in sqlx::query("SELECT * FROM serialno.series")
        .fetch_all(db.installed()?)
        .await?
    {
        let series = definition(&row)?;
        catalog.series.insert(series.name.clone(), series);
    }
    catalog.sources = sources(db).await?;
    let may_read = sqlx::query_scalar("SELECT has_table_privilege('serialno.redis', 'SELECT')");
    if may_read.fetch_one(&mut db.connection).await? {
        let query = sqlx::query_as("SELECT url, prefix, fallback FROM serialno.redis");
        let row = query.fetch_optional(&mut db.connection).await?;
        catalog.redis = row.map(|(url, prefix, fallback)| Redis {
            url,
            prefix,
            fallback,
        });
    }
    Ok(catalog)
}

fn definition(row: &PgRow) -> Result<Definition> {
    let mut series = Definition::new(row.try_get("name")?)?.changed(&Change {
        mode: row.try_get("mode")?,
        start: row.try_get("start")?,
        step: row.try_get("step")?,
        max: row.try_get("max")?,
        cycle: row.try_get("cycle")?,
        format: row.try_get("format")?,
        reset: row.try_get("reset")?,
        time_zone: row.try_get("time_zone")?,
        year_starts: Some(row.try_get::<i32, _>("year_starts")?.into()),
        prefetch: Some(row.try_get::<i32, _>("prefetch")?.into()),
        ..Change::default()
    })?;
    for format in row.try_get::<Vec<String>, _>("past_formats")? {
        series.past_formats.push(Format::new(&format)?);
    }
    Ok(series)
}

async fn sources(db: &mut Postgres) -> Result<Vec<Source>> {
    let query =
        "SELECT series, tbl::text, col, scope_column, date_column, condition, attached, at_commit
        FROM serialno.sources ORDER BY 1, 2, 3";
    let source =
        |(series, table, column, scope_column, date_column, condition, attached, at_commit)| {
            Source {
                series,
                table,
                column,
                scope_column,
                date_column,
                condition,
                attached,
                at_commit,
            }
        };
    Ok(sqlx::query_as(query)
        .fetch_all(&mut db.connection)
        .await?
        .into_iter()
        .map(source)
        .collect())
}
