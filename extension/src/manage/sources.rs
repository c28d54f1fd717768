//! Adding and dropping sources.

use std::rc::Rc;

use pgrx::pg_sys::Oid;
use serialno_core::{Error, Result, Source};

use super::{catch_up, suitability};
use crate::modes::concurrent;
use crate::pg::relation::Relation;
use crate::pg::{report, role};
use crate::store::row::require_writable;
use crate::store::sources::condition::{Condition, unquoted};
use crate::store::sources::record::{Record, Usage};
use crate::store::sources::registry::{self, find_table};
use crate::store::{locks, series};

pub fn add(table: Oid, given: Source) -> Result<()> {
    require_writable(&given.series)?;
    Relation::lock_to_read(table);
    let table = find_table(table)?;
    let given = checked(given, &table)?;
    // Not tied to the caller, the source outlives a deploy role that is dropped later.
    let reader = Some(role::current()).filter(|&caller| !role::includes(caller, table.owner));
    let record = record(&given, &table, Usage::Read(reader))?;
    let others = registry::of_column(table.oid, &record.source.column)?;
    match others
        .iter()
        .find(|old| old.source.series == record.source.series)
    {
        Some(old) if **old == record => Ok(()),
        Some(old) if old.source.attached => {
            let (place, series) = (old.on(&table), &old.source.series);
            let message =
                format!("{place} is attached to series \"{series}\", so it is a source already");
            report::notice(&message, "Call serialno.attach to change it.");
            Ok(())
        }
        _ => {
            store(&record, &table)?;
            catch_up::past_one(&*series::require(&given.series)?, Rc::new(record), table)
        }
    }
}

pub fn drop_source(name: &str, table: Oid, column: &str) -> Result<()> {
    require_writable(name)?;
    let name = &series::require(name)?.name;
    let table = find_table(table)?;
    let records = registry::of_column(table.oid, &column_name(&table, column))?;
    let record = records.iter().find(|record| record.source.series == *name);
    let record = record.ok_or_else(|| {
        Error::invalid(
            format!(
                "{}.{column} is not a source of series \"{name}\"",
                table.name
            ),
            "The view serialno.sources lists them.",
        )
    })?;
    if record.source.attached {
        let hint = "Call serialno.detach instead.";
        return Err(record.on(&table).refusal("the column is attached", hint));
    }
    registry::remove(record)
}

/// The source that a caller has `given`, within its limits and with its series' own name.
pub(super) fn checked(given: Source, table: &Relation) -> Result<Source> {
    let series = series::require(&given.series)?.name.clone();
    let table = table.name.clone();
    Source {
        series,
        table,
        ..given
    }
    .checked()
}

/// The record of a [`checked`] source.
pub(super) fn record(given: &Source, table: &Relation, usage: Usage) -> Result<Record> {
    let mut source = given.clone();
    let others = source
        .scope_column
        .iter_mut()
        .chain(&mut source.date_column);
    for name in others.chain([&mut source.column]) {
        *name = column_name(table, name);
    }
    source.table.clear();
    let condition =
        (source.condition.as_ref()).map(|text| Condition::new(&source.series, table, text));
    Ok(Record {
        condition: condition.transpose()?,
        table: table.oid,
        source,
        usage,
    })
}

/// Stores `record`, unless its series could not read or fill it. The counters must catch up next.
pub(super) fn store(record: &Record, table: &Relation) -> Result<()> {
    // Without the lock, a counter created meanwhile would neither read this source nor be moved.
    locks::own_series(&record.source.series)?;
    let series = series::require(&record.source.series)?;
    for notice in suitability::check(&series, record, table)? {
        report::notice(&notice.message, &notice.hint);
    }
    registry::store(record)?;
    // A counter that is about to be created may have read the sources without this one.
    concurrent::discard_all(Some(&series))
}

/// The column that has exactly this name, or else the one that SQL would mean by it.
pub(super) fn column_name(table: &Relation, name: &str) -> String {
    let spellings = [name.to_owned(), unquoted(name.trim())];
    let found = spellings
        .into_iter()
        .find(|name| table.column(name).is_some());
    found.unwrap_or_else(|| name.to_owned())
}
