//! Attaching a series to a column, detaching it, and keeping the triggers of attachments in order.

use std::collections::BTreeSet;
use std::rc::Rc;

use pgrx::pg_sys::Oid;
use serialno_core::{Error, ErrorKind, Result, Source};

use super::commit;
use super::triggers::{self, Difference, Fault, PREFIX};
use crate::manage::sources::{self, column_name};
use crate::manage::{catch_up, suitability};
use crate::pg::relation::Relation;
use crate::pg::sets::Rows;
use crate::pg::{role, spi};
use crate::store::row::require_writable;
use crate::store::sources::record::{Attachment, Record, Usage};
use crate::store::sources::registry::{self, attached_to, find_table};
use crate::store::{locks, series};

pub fn attach(table: Oid, given: Source) -> Result<()> {
    let table = own_table(table)?;
    let given = sources::checked(given, &table)?;
    let is_stored = |record: &Record| {
        Ok(registry::of_table(table.oid)?
            .iter()
            .any(|old| **old == *record))
    };
    // Programs attach at every start, which should hold nobody up.
    if is_stored(&wanted(&given, &table)?)? && triggers::differences(&table)?.is_empty() {
        return Ok(());
    }
    lock_for_change(&table)?;
    let record = Rc::new(wanted(&given, &table)?);
    if !is_stored(&record)? {
        check_family(&record, &table)?;
        suitability::check_folding(&record, &table)?;
        sources::store(&record, &table)?;
    }
    triggers::repair(&triggers::differences(&table)?)?;
    catch_up::past_one(&*series::require(&given.series)?, record, table)
}

pub fn detach(table: Oid, column: &str, series: Option<&str>) -> Result<()> {
    let table = own_table(table)?;
    lock_for_change(&table)?;
    let mut attached = attached_to(table.oid, &column_name(&table, column))?;
    attached.retain(|record| series.is_none_or(|series| record.source.series == series));
    attached
        .iter()
        .try_for_each(|record| registry::remove(record))?;
    let mut orphans = triggers::differences(&table)?;
    orphans.retain(|difference| difference.fault == Fault::Orphaned);
    // A dump of the schema alone keeps the triggers and not their rows.
    if attached.is_empty() && orphans.is_empty() {
        return Err(not_attached(&table, column, series));
    }
    triggers::repair(&orphans)
}

/// Gives the tables that the role owns the triggers that they lack, and with `enable` turns on
/// those that are off. Returns the columns.
pub fn mend_all(enable: bool) -> Result<Vec<String>> {
    let mut mended = BTreeSet::new();
    for table in triggers::concerned_tables()?
        .iter()
        .filter(|table| is_owned(table))
    {
        for record in mend(table, enable)?.into_iter().filter_map(|it| it.record) {
            mended.insert(record.on(&find_table(record.table)?).to_string());
        }
    }
    Ok(mended.into_iter().collect())
}

/// Has a table that has become the child of an attached one follow that attachment.
pub fn adopt(table: Oid) -> Result<()> {
    mend(&find_table(table)?, false)?;
    for record in triggers::attachments_of(&find_table(table)?)? {
        catch_up::past_one(
            &*series::require(&record.source.series)?,
            record,
            find_table(table)?,
        )?;
    }
    Ok(())
}

/// Fills the view `serialno.trigger_faults`.
pub fn list_faults(rows: &Rows) -> Result<()> {
    for table in triggers::concerned_tables()? {
        for difference in triggers::differences(&table)? {
            let (record, stem) = (difference.record.as_ref(), &difference.stem);
            rows.push_and_free(&[
                &record.map_or(difference.table, |record| record.table),
                &record.map_or(stem.strip_prefix(PREFIX).unwrap_or(stem), |it| {
                    &it.source.column
                }),
                &record.map(|record| record.source.series.as_str()),
                &difference.trigger,
                &difference.fault.as_str(),
                &difference.table,
            ]);
        }
    }
    Ok(())
}

/// The table, locked against changes, if the role owns it and may write.
pub(super) fn own_table(table: Oid) -> Result<Relation> {
    Relation::lock_to_read(table);
    let table = find_table(table)?;
    require_writable(&table.name)?;
    if is_owned(&table) {
        return Ok(table);
    }
    Err(Error::new(
        ErrorKind::Denied,
        format!(
            "must be owner of {} to attach, detach or backfill a series",
            table.name
        ),
        "Connect as the table's owner.",
    ))
}

pub(super) fn not_attached(table: &Relation, column: &str, series: Option<&str>) -> Error {
    let series = series.map_or("a series".into(), |name| format!("series \"{name}\""));
    Error::invalid(
        format!("{}.{column} is not attached to {series}", table.name),
        "The view serialno.sources lists the attached columns.",
    )
}

fn is_owned(table: &Relation) -> bool {
    role::includes(role::current(), table.owner)
}

fn mend(table: &Relation, enable: bool) -> Result<Vec<Difference>> {
    let faults = || {
        let mut faults = triggers::differences(table)?;
        faults.retain(|it| it.fault == Fault::Missing || enable && it.fault == Fault::Disabled);
        Ok(faults)
    };
    if faults()?.is_empty() {
        return Ok(Vec::new());
    }
    lock_for_change(table)?;
    let faults = faults()?;
    triggers::repair(&faults)?;
    Ok(faults)
}

fn lock_for_change(table: &Relation) -> Result<()> {
    locks::give_way();
    // Writers lock the table before the series, so this does too.
    table.lock_out_writers();
    // The rows that wait would lose their numbers with their trigger.
    commit::number_all()
}

fn wanted(given: &Source, table: &Relation) -> Result<Record> {
    let sql = "SELECT pg_catalog.current_setting('search_path')";
    let path = spi::query(sql, &[], |row| row.get::<String>(1)).concat();
    let attachment = Attachment {
        stem: stem_for(table, &column_name(table, &given.column))?,
        // Unless it is named, the caller's temporary schema is searched first.
        search_path: match path.trim() {
            "" => "pg_temp".to_owned(),
            path => format!("{path}, pg_temp"),
        },
    };
    sources::record(given, table, Usage::Attached(attachment))
}

/// The name that a column's triggers have, or one that those of no other column have.
fn stem_for(table: &Relation, column: &str) -> Result<String> {
    let attachments = triggers::attachments_of(table)?;
    let mut taken = Vec::new();
    for (record, stem) in attachments.iter().filter_map(|it| Some((it, it.stem()?))) {
        if record.source.column == column {
            return Ok(stem.to_owned());
        }
        taken.push(stem);
    }
    // A name has 63 bytes at most.
    let stem = format!("{PREFIX}{}", &column[..column.floor_char_boundary(30)]);
    let numbered = (2..=taken.len() + 1).map(|n| format!("{stem}{n}"));
    let mut names = std::iter::once(stem.clone()).chain(numbered);
    Ok((names.find(|name| !taken.contains(&&**name)))
        .expect("there are more names than taken ones"))
}

/// Refuses to attach a column both in a partitioned table and in one of its partitions.
fn check_family(record: &Record, table: &Relation) -> Result<()> {
    let ancestors = if table.is_partition {
        table.lineage()
    } else {
        Vec::new()
    };
    let partitions = if table.is_partitioned {
        table.family()
    } else {
        Vec::new()
    };
    for (others, reason, hint) in [
        (
            ancestors,
            "the partition's parent is attached already",
            "Change the attachment of the parent.",
        ),
        (
            partitions,
            "one of its partitions is attached already",
            "Detach the partition's column first.",
        ),
    ] {
        for &other in others.iter().skip(1) {
            if !attached_to(other, &record.source.column)?.is_empty() {
                return Err(record.on(table).refusal(reason, hint));
            }
        }
    }
    Ok(())
}
