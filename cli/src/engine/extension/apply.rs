//! `apply`, in one transaction.

use std::collections::BTreeSet;

use serialno_core::{Definition, Edition, Mode, OwnNumbers, Source, plan};

use super::call::call;
use super::{catalog, triggers};
use crate::args::ApplyOptions;
use crate::catalog::{Catalog, Change};
use crate::connection::Connection;
use crate::engine::tables::Tables;
use crate::engine::{Progress, postgres};
use crate::error::Result;
use crate::file::Wanted;

pub fn apply(
    db: &mut Connection,
    wanted: Wanted,
    args: &ApplyOptions,
    done: &mut Progress,
) -> Result<()> {
    let current = catalog(db)?;
    let wanted = adapt(db, wanted, &current, args.prune)?;
    let changes = match args.dry_run {
        true => current.changes_to(&wanted, args.prune),
        false => postgres::deploy(db, |db| make_all(db, &wanted, args.prune))?,
    };
    done.changes = changes.iter().map(Change::to_string).collect();
    done.notes = db.take_notices();
    if !args.dry_run {
        done.changes.extend(postgres::deploy(db, triggers::mend)?);
    }
    if !args.prune {
        done.note_leftovers(current.leftovers(&wanted));
    }
    for name in syncable(&wanted) {
        let count = match args.dry_run {
            true if changes.iter().any(|it| it.series() == Some(name)) => 0,
            true => db.value(format!(
                "SELECT count(*) FROM ({}) findings WHERE problem = 'ahead'",
                call!(audit(series => name))
            ))?,
            false => postgres::deploy(db, |db| db.value(call!(sync(series => name))))?,
        };
        done.caught_up(name, count);
    }
    Ok(())
}

/// The series that a deploy syncs. `sync` would move a cycling one as if it had been asked to.
pub fn syncable(wanted: &Catalog) -> impl Iterator<Item = &str> {
    let has_sources = |series: &&Definition| wanted.sources_of(&series.name).next().is_some();
    let series = wanted.series.values().filter(|series| !series.cycle);
    series.filter(has_sources).map(|series| &*series.name)
}

/// The file's wishes in this database's spelling.
pub fn adapt(
    db: &mut Connection,
    wanted: Wanted,
    current: &Catalog,
    prune: bool,
) -> Result<Catalog> {
    let is_on_redis = current.series[Definition::NEXT_SERIAL].mode == Mode::Redis;
    let loses_redis = prune && current.redis.is_some();
    let mode = match wanted.catalog.redis.is_some() || is_on_redis && !loses_redis {
        true => Mode::Redis,
        false => Edition::Extension.builtin_mode(),
    };
    let mut tables = Tables::default();
    wanted.with_builtin_mode(mode).respelt(|source| {
        let resolved = tables.resolve(source, |name| postgres::describe(db, name))?;
        Ok(resolved?.source)
    })
}

fn make_all(db: &mut Connection, wanted: &Catalog, prune: bool) -> Result<Vec<Change>> {
    // Those of an attempt that gave way.
    db.take_notices();
    let mut changes = catalog(db)?.changes_to(wanted, prune);
    db.run(lock_tables(&changes).join(";"))?;
    let mut made = Vec::new();
    // Turning Redis on changes the built-in series, so the rest is compared afterwards.
    if let Some(change @ Change::UseRedis(Some(_))) = changes.first() {
        make(db, change).map_err(|error| change.failed(error))?;
        made.push(changes.remove(0));
        changes = catalog(db)?.changes_to(wanted, prune);
        changes.retain(|change| !matches!(change, Change::UseRedis(_)));
    }
    for change in changes {
        make(db, &change).map_err(|error| change.failed(error))?;
        made.push(change);
    }
    Ok(made)
}

/// Writers lock a table before its series, so a deploy that changes both does too.
pub fn lock_tables(changes: &[Change]) -> Vec<String> {
    let attached = changes.iter().filter_map(|change| match change {
        Change::AddSource { old, new } => [Some(new), old.as_ref()]
            .into_iter()
            .flatten()
            .find(|it| it.attached),
        Change::DropSource(old) => Some(old).filter(|it| it.attached),
        _ => None,
    });
    let lock = |table| format!("LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE");
    let tables: BTreeSet<&str> = attached.map(|it| it.table.as_str()).collect();
    let give_way = "SELECT serialno.give_way()".to_owned();
    let first = tables.first().map(|_| give_way);
    first
        .into_iter()
        .chain(tables.into_iter().map(lock))
        .collect()
}

fn make(db: &mut Connection, change: &Change) -> Result<()> {
    let Change::UseRedis(Some(redis)) = change else {
        return db.run(calls(change).join(";\n")).map(drop);
    };
    let call = format!("SELECT serialno.use_redis($1, $2, {})", redis.fallback);
    db.run_with(&call, &[Some(&redis.url), redis.prefix.as_deref()])
}

/// The statements that make `change`, unless it sets a Redis URL, which is no text to write down.
pub fn calls(change: &Change) -> Vec<String> {
    match change {
        Change::UseRedis(Some(_)) => Vec::new(),
        Change::UseRedis(None) => vec!["SELECT serialno.use_redis(NULL)".into()],
        Change::Define { old, new } => vec![define(old.as_deref(), new)],
        Change::AddSource { old, new } => {
            let detach = old.as_deref().filter(|old| old.attached && !new.attached);
            detach
                .map(drop_source)
                .into_iter()
                .chain([add_source(new)])
                .collect()
        }
        Change::DropSource(old) => vec![drop_source(old)],
        Change::DropSeries(name) => vec![call!(drop_series(name => name.as_str()))],
    }
}

fn define(old: Option<&Definition>, new: &Definition) -> String {
    let it = plan::change_between(old, new);
    // Left out where they play no part, since the extension may not have been updated yet.
    let has_settings = old
        .into_iter()
        .chain([new])
        .any(|it| it.configurable || !it.prefix.is_empty());
    call!(define(
        name => new.name,
        mode => it.mode,
        start => it.start,
        step => it.step,
        max => it.max,
        cycle => it.cycle,
        format => it.format,
        reset => it.reset,
        time_zone => it.time_zone,
        year_starts => it.year_starts,
        prefetch => it.prefetch,
        configurable => it.configurable.filter(|_| has_settings),
        prefix => it.prefix.filter(|_| has_settings),
    ))
}

fn add_source(it: &Source) -> String {
    let Source {
        series,
        table: tbl,
        column: col,
        scope_column,
        scope,
        date_column,
        condition,
        ..
    } = it.clone();
    if !it.attached {
        let copies = it.copies.then_some(true);
        return call!(add_source(
            series,
            tbl,
            col,
            scope_column,
            date_column,
            condition,
            scope,
            copies
        ));
    }
    let own_numbers = (it.own_numbers != OwnNumbers::Advance).then(|| it.own_numbers.as_str());
    call!(attach(
        tbl, col, series, scope_column, date_column, condition, scope, own_numbers,
        at_commit => it.at_commit,
        chronological => it.chronological.then_some(true),
    ))
}

fn drop_source(it: &Source) -> String {
    let (series, tbl, col) = it.identity();
    match it.attached {
        true => call!(detach(tbl, col, series)),
        false => call!(drop_source(series, tbl, col)),
    }
}
