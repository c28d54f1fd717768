//! Adding and dropping sources.

use pgrx::pg_sys::Oid;
use serialno_core::{Error, Result};

use super::{catch_up, suitability};
use crate::modes::concurrent;
use crate::pg::datum::Text;
use crate::pg::relation::Relation;
use crate::pg::{report, role};
use crate::store::row::require_writable;
use crate::store::sources::condition::{Condition, unquoted};
use crate::store::sources::registry::{self, Source, Usage, find_table};
use crate::store::{locks, series};

/// The arguments that `add_source` and `attach` share.
pub struct Arguments<'a> {
    pub series: &'a str,
    pub table: Oid,
    pub column: &'a str,
    pub scope_column: Option<&'a str>,
    pub date_column: Option<&'a str>,
    pub condition: Option<&'a str>,
}

pub fn add(arguments: &Arguments) -> Result<()> {
    let table = arguments.open_table()?;
    // Not tied to the caller, the source outlives a deploy role that is dropped later.
    let reader = Some(role::current()).filter(|&caller| !role::includes(caller, table.owner));
    let source = arguments.source(&table, Usage::Read(reader))?;
    let others = registry::of_column(table.oid, &source.column)?;
    match others.iter().find(|other| other.series == source.series) {
        Some(old) if **old == source => Ok(()),
        Some(old) if old.attachment().is_some() => {
            let message = format!(
                "{} is attached to series \"{}\", so it is a source already",
                old.place(&table),
                old.series
            );
            report::notice(&message, "Call serialno.attach to change it.");
            Ok(())
        }
        _ => register(&source),
    }
}

/// Stores `source`, checks that it can be read, and moves the counters that are behind it.
pub(super) fn register(source: &Source) -> Result<()> {
    // Without the lock, a counter created meanwhile would neither read this source nor be moved.
    locks::own_series(&source.series)?;
    let series = series::require(&source.series)?;
    source.store()?;
    // A counter that is about to be created may have read the sources without this one.
    concurrent::discard_all(Some(&series))?;
    suitability::check_series(&series)?;
    catch_up::existing(&series)
}

pub fn drop_source(name: &str, table: Oid, column: &str) -> Result<()> {
    require_writable(name)?;
    let name = &series::require(name)?.name;
    let table = find_table(table)?;
    let sources = registry::of_column(table.oid, &column_name(&table, column))?;
    let source = sources
        .iter()
        .find(|source| source.series == *name)
        .ok_or_else(|| {
            Error::invalid(
                format!(
                    "{}.{column} is not a source of series \"{name}\"",
                    table.name
                ),
                "The view serialno.sources lists them.",
            )
        })?;
    if source.attachment().is_some() {
        return Err(source.refusal(
            &table,
            "the column is attached",
            "Call serialno.detach instead.",
        ));
    }
    source.remove()
}

impl<'a> Arguments<'a> {
    /// `optional` is the scope column, the date column and the condition. Blank text is none.
    pub fn new(
        series: &'a str,
        table: Oid,
        column: &'a str,
        optional: [&'a Option<Text>; 3],
    ) -> Self {
        let given = |text: &'a Option<Text>| text.as_deref().filter(|text| !text.trim().is_empty());
        let [scope_column, date_column, condition] = optional.map(given);
        Self {
            series,
            table,
            column,
            scope_column,
            date_column,
            condition,
        }
    }

    pub(super) fn open_table(&self) -> Result<Relation> {
        require_writable(self.series)?;
        Relation::lock_to_read(self.table);
        find_table(self.table)
    }

    /// The source that it asks for, if its table can be one.
    pub(super) fn source(&self, table: &Relation, usage: Usage) -> Result<Source> {
        let series = series::require(self.series)?.name.clone();
        let column = |name: Option<&str>| name.map(|name| column_name(table, name));
        let condition = self
            .condition
            .map(|text| Condition::new(&series, table, text));
        let source = Source {
            table: table.oid,
            column: column_name(table, self.column),
            scope_column: column(self.scope_column),
            date_column: column(self.date_column),
            condition: condition.transpose()?,
            series,
            usage,
        };
        if table.is_temporary {
            return Err(source.refusal(
                table,
                "the table is temporary",
                "Use a table that all connections can read.",
            ));
        }
        let mut tested = source
            .condition
            .iter()
            .flat_map(|condition| &condition.columns);
        if let Some(name) = tested.find(|name| table.column(name).is_none()) {
            return Err(source.no_column(table, name));
        }
        source.columns(table)?;
        Ok(source)
    }
}

/// The column that has exactly this name, or else the one that SQL would mean by it.
pub(super) fn column_name(table: &Relation, name: &str) -> String {
    let spellings = [name.to_owned(), unquoted(name.trim())];
    let found = spellings
        .into_iter()
        .find(|name| table.column(name).is_some());
    found.unwrap_or_else(|| name.to_owned())
}
