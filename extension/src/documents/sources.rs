//! Sources: columns whose numbers a series must stay ahead of.

use std::cell::Cell;
use std::collections::BTreeMap;

use pgrx::pg_sys::Oid;
use serialno_core::{Definition, Error, Key, Locator, Result};

use super::condition::{Condition, unquoted};
use super::registry::{self, Source, Usage};
use super::search::Filter;
use super::{attach, scan};
use crate::counter::{self, require_writable};
use crate::pg::datum::Text;
use crate::pg::relation::Relation;
use crate::pg::{catalog, cursor, report, role};
use crate::{admin, concurrent, locks, series};

/// The arguments that `add_source` and `attach` share.
pub struct Request<'a> {
    pub series: &'a str,
    pub table: Oid,
    pub column: &'a str,
    pub scope_column: Option<&'a str>,
    pub date_column: Option<&'a str>,
    pub condition: Option<&'a str>,
}

thread_local! {
    /// Set while counters are moved to what a scan has just found, which needs no scan for each.
    static CATCHING_UP: Cell<bool> = const { Cell::new(false) };
}

pub fn has_sources(series: &Definition) -> Result<bool> {
    registry::has_series(&series.name)
}

/// The highest number that the sources of `series` hold for the counter `key`.
pub fn highest(series: &Definition, key: Key) -> Result<Option<i64>> {
    // Outside gapless mode the caller holds no lock that would have told it of a new source.
    catalog::catch_up();
    if CATCHING_UP.get() || !has_sources(series)? {
        return Ok(None);
    }
    let (scope, period) = series.split(key)?;
    let mut locator = match period {
        Some(period) => Locator::new(series, period.year()),
        None => scan::locator(series)?,
    };
    // `invoice::2027` is a counter of its own, but its rows are those of `invoice:2027`.
    let mut buffer = String::new();
    let wanted = series.write_key(scope, period, &mut buffer)?.as_str();
    let scope = serialno_core::clean_scope(scope);

    let sources = scan::open(series)?;
    cursor::in_newest_snapshot(|| {
        let mut highest = None;
        for source in &sources {
            let filter = Filter::counter(series, scope, period, &source.columns);
            source.each_number(series, &filter, &mut locator, |key, number| {
                if Some(number) > highest && key == wanted {
                    highest = Some(number);
                }
            })?;
        }
        Ok(highest)
    })
}

pub fn add(request: &Request) -> Result<()> {
    let table = request.open_table()?;
    // Not tied to the caller, the source outlives a deploy role that is dropped later.
    let reader = Some(role::current()).filter(|&caller| !role::includes(caller, table.owner));
    let source = request.source(&table, Usage::Read(reader))?;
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
    attach::check_series(&series)?;
    catch_up_existing(&series)
}

/// A counter that does not exist yet will read the sources itself.
fn catch_up_existing(series: &Definition) -> Result<()> {
    let has_counters = series::first_key(&series.name)?.is_some();
    catch_up(series, &Filter::constant(has_counters), false).map(drop)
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

/// Moves every counter past the numbers in the sources. Returns how many it moved or created.
pub fn sync(name: &str) -> Result<i64> {
    require_writable(name)?;
    catalog::catch_up();
    catch_up(&*series::require(name)?, &Filter::constant(true), true)
}

fn catch_up(series: &Definition, filter: &Filter, create: bool) -> Result<i64> {
    let (sources, mut locator) = (scan::open(series)?, scan::locator(series)?);
    // In key order, the order in which a commit locks counters too.
    let mut highest = BTreeMap::<String, i64>::new();
    let mut note = |key: &str, number: i64| match highest.get_mut(key) {
        Some(highest) => *highest = number.max(*highest),
        None => drop(highest.insert(key.to_owned(), number)),
    };
    cursor::in_newest_snapshot(|| {
        let read =
            |source: &scan::Open| source.each_number(series, filter, &mut locator, &mut note);
        sources.iter().try_for_each(read)
    })?;

    let _catching_up = Flag::raise(&CATCHING_UP);
    let mut moved = 0;
    for (key, last) in &highest {
        let key = Key::new(key)?;
        let current = counter::peek(key)?;
        // Where the sources hold the end of a lap, the counter has wrapped since.
        let lap_ended = series.rule().advance(key, None, *last).is_err();
        if !lap_ended && current.map_or(create, |current| current < *last) {
            admin::advance(key, *last)?;
            moved += i64::from(counter::peek(key)? != current);
        }
    }
    Ok(moved)
}

/// Refuses a new definition that the series' sources could not follow. A new format may match old
/// rows that the last one ignored, so counters move past those.
pub fn redefined(old: Option<&Definition>, new: &Definition) -> Result<()> {
    if !has_sources(new)? {
        return Ok(());
    }
    attach::check_series(new)?;
    match old.is_some_and(|old| old.format == new.format) {
        true => Ok(()),
        false => catch_up_existing(new),
    }
}

/// Removes the sources of a series that is being dropped.
pub fn series_dropped(name: &str, cascade: bool) -> Result<()> {
    // A built-in series only goes back to its defaults, and still needs its sources.
    if let Some(series) = Definition::builtin(name).filter(|_| !cascade) {
        return attach::check_series(&series);
    }
    for source in registry::of_series(name)? {
        match (source.attachment(), Relation::find(source.table)) {
            (Some(_), Some(table)) if cascade => {
                attach::detach(table.oid, &source.column, Some(name))?
            }
            (Some(_), Some(table)) => {
                let hint = "Call serialno.detach first, or pass cascade => true.";
                return Err(source.refusal(&table, "the column is still attached", hint));
            }
            _ => source.remove()?,
        }
    }
    Ok(())
}

impl<'a> Request<'a> {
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

pub(super) fn find_table(table: Oid) -> Result<Relation> {
    let missing = || {
        Error::invalid(
            format!("there is no table with OID {table}"),
            "Pass the table's name.",
        )
    };
    Relation::find(table).ok_or_else(missing)
}

/// The column that has exactly this name, or else the one that SQL would mean by it.
pub(super) fn column_name(table: &Relation, name: &str) -> String {
    let spellings = [name.to_owned(), unquoted(name.trim())];
    let found = spellings
        .into_iter()
        .find(|name| table.column(name).is_some());
    found.unwrap_or_else(|| name.to_owned())
}

/// Keeps a flag set until it is dropped, which an error does too.
pub(super) struct Flag(&'static std::thread::LocalKey<Cell<bool>>, bool);

impl Flag {
    pub(super) fn raise(flag: &'static std::thread::LocalKey<Cell<bool>>) -> Self {
        Self(flag, flag.replace(true))
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
