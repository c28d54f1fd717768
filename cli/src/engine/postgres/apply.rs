//! `apply`, in one transaction.

use serialno_core::{Definition, Mode};
use sqlx::Postgres as Driver;
use sqlx::postgres::PgArguments;
use sqlx::query::Query;

use super::{Postgres, catalog, has_code};
use crate::args::ApplyOptions;
use crate::catalog::{Catalog, Change, Source};
use crate::engine::Progress;
use crate::error::{Error, Result};
use crate::file::Wanted;

const INVALID_NAME: &str = "42602";

type Call<'a> = Query<'a, Driver, PgArguments>;

pub async fn apply(db: &mut Postgres, wanted: Wanted, args: &ApplyOptions) -> Result<Progress> {
    let current = catalog::read(db).await?;
    let wanted = adapt(db, wanted, &current, args.prune).await?;
    let mut done = Progress::default();
    if !args.prune {
        done.note_leftovers(current.leftovers(&wanted));
    }
    let changes = match args.dry_run {
        true => current.changes_to(&wanted, args.prune),
        false => {
            db.deploy(async |db| make_all(db, &wanted, args.prune).await)
                .await?
        }
    };
    done.changes = changes.iter().map(Change::to_string).collect();
    Ok(done)
}

/// The file's wishes in this database's spelling.
async fn adapt(
    db: &mut Postgres,
    wanted: Wanted,
    current: &Catalog,
    prune: bool,
) -> Result<Catalog> {
    let is_on_redis = current.series[Definition::NEXT_SERIAL].mode == Mode::Redis;
    let loses_redis = prune && current.redis.is_some();
    let on_redis = wanted.catalog.redis.is_some() || is_on_redis && !loses_redis;
    let mut wanted = wanted.with_builtin_mode(if on_redis {
        Mode::Redis
    } else {
        Mode::Concurrent
    });
    for source in &mut wanted.sources {
        // An ORM's "Invoice" is meant as it is spelt, and billing.invoice as SQL reads it.
        let query = sqlx::query_scalar(
            "SELECT coalesce(to_regclass(quote_ident($1)), to_regclass($1))::text",
        );
        let found = query
            .bind(&source.table)
            .fetch_one(&mut db.connection)
            .await;
        source.table = match found {
            Ok(Some(table)) => table,
            Err(error) if !has_code(&error, INVALID_NAME) => return Err(error.into()),
            _ => return Err(Error::no_table(&source.table)),
        };
    }
    Ok(wanted)
}

async fn make_all(db: &mut Postgres, wanted: &Catalog, prune: bool) -> Result<Vec<Change>> {
    let mut changes = catalog::read(db).await?.changes_to(wanted, prune);
    let mut made = Vec::new();
    // Turning Redis on changes the built-in series, so the rest is compared afterwards.
    if let Some(change @ Change::UseRedis(Some(_))) = changes.first() {
        make(db, change).await?;
        made.push(changes.remove(0));
        changes = catalog::read(db).await?.changes_to(wanted, prune);
        changes.retain(|change| !matches!(change, Change::UseRedis(_)));
    }
    for change in changes {
        make(db, &change).await?;
        made.push(change);
    }
    Ok(made)
}

async fn make(db: &mut Postgres, change: &Change) -> Result<()> {
    for call in calls(change) {
        let made = call.execute(&mut db.connection).await;
        made.map_err(|error| change.failed(error.into()))?;
    }
    Ok(())
}

fn calls(change: &Change) -> Vec<Call<'_>> {
    match change {
        Change::UseRedis(None) => vec![sqlx::query("SELECT serialno.use_redis(NULL)")],
        Change::UseRedis(Some(redis)) => {
            let call = sqlx::query("SELECT serialno.use_redis($1, $2, $3)");
            vec![
                call.bind(&redis.url)
                    .bind(&redis.prefix)
                    .bind(redis.fallback),
            ]
        }
        Change::Define { new, .. } => vec![define(new)],
        Change::AddSource { old, new } => {
            let detach = old.iter().filter(|old| old.attached && !new.attached);
            detach.map(drop_source).chain([add_source(new)]).collect()
        }
        Change::DropSource(old) => vec![drop_source(old)],
        Change::DropSeries(name) => vec![sqlx::query("SELECT serialno.drop_series($1)").bind(name)],
    }
}

fn define(series: &Definition) -> Call<'_> {
    sqlx::query("SELECT serialno.define($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)")
        .bind(&series.name)
        .bind(series.mode.as_str())
        .bind(series.start)
        .bind(series.step)
        .bind(series.rule().max)
        .bind(series.cycle)
        .bind(series.format.as_ref().map_or("", |format| format.as_str()))
        .bind(series.reset.as_str())
        .bind(&series.time_zone)
        .bind(i64::from(series.year_starts))
        .bind(i64::from(series.prefetch))
}

fn on_column<'a>(sql: &'static str, source: &'a Source) -> Call<'a> {
    sqlx::query(sql)
        .bind(&source.series)
        .bind(&source.table)
        .bind(&source.column)
}

fn add_source(source: &Source) -> Call<'_> {
    let sql = match source.attached {
        true => "SELECT serialno.attach($2::regclass, $3, $1, $4, $5, $6, $7)",
        false => "SELECT serialno.add_source($1, $2::regclass, $3, $4, $5, $6)",
    };
    let call = on_column(sql, source)
        .bind(&source.scope_column)
        .bind(&source.date_column);
    call.bind(&source.condition).bind(source.at_commit)
}

fn drop_source(source: &Source) -> Call<'_> {
    match source.attached {
        true => on_column("SELECT serialno.detach($2::regclass, $3, $1)", source),
        false => on_column("SELECT serialno.drop_source($1, $2::regclass, $3)", source),
    }
}
