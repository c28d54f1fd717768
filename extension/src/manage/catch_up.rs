//! Moving counters past the numbers that their sources hold.

use std::collections::BTreeMap;

use serialno_core::{Definition, Key, Result};

use super::admin;
use crate::pg::{catalog, cursor};
use crate::store::row::require_writable;
use crate::store::sources::scan;
use crate::store::sources::search::Filter;
use crate::store::{counters, series, year_lock};
use crate::take::counter;

/// A counter that does not exist yet will read the sources itself.
pub fn existing(series: &Definition) -> Result<()> {
    let has_counters = counters::first_key(&series.name)?.is_some();
    catch_up(series, |_| Filter::constant(has_counters), false).map(drop)
}

/// As [`existing`], for one scope. `own` is the series as that scope has configured it.
pub fn existing_of_scope(series: &Definition, own: &Definition, scope: &str) -> Result<()> {
    if !year_lock::has_counters(series, scope)? {
        return Ok(());
    }
    catch_up(
        series,
        |it| Filter::counter(own, scope, None, &it.columns),
        false,
    )
    .map(drop)
}

/// Moves every counter past the numbers in the sources. Returns how many it moved or created.
pub fn sync(name: &str) -> Result<i64> {
    require_writable(name)?;
    catalog::refresh();
    catch_up(&*series::require(name)?, |_| Filter::constant(true), true)
}

fn catch_up(
    series: &Definition,
    filter: impl Fn(&scan::Open) -> Filter,
    create: bool,
) -> Result<i64> {
    let (sources, mut locator) = (scan::open(series)?, scan::locator(series)?);
    // In key order, the order in which a commit locks counters too.
    let mut highest = BTreeMap::<String, i64>::new();
    let mut note = |key: &str, number: i64| match highest.get_mut(key) {
        Some(highest) => *highest = number.max(*highest),
        None => drop(highest.insert(key.to_owned(), number)),
    };
    cursor::in_newest_snapshot(|| {
        let read = |source: &scan::Open| {
            source.each_number(series, &filter(source), &mut locator, &mut note)
        };
        sources.iter().try_for_each(read)
    })?;

    let mut moved = 0;
    for (key, last) in &highest {
        let key = Key::new(key)?;
        let current = counter::peek(key)?;
        // Where the sources hold the end of a lap, the counter has wrapped since.
        let lap_ended = series.rule().advance(key, None, *last).is_err();
        if !lap_ended && current.map_or(create, |current| current < *last) {
            admin::advance_to_sources(key, *last)?;
            moved += i64::from(counter::peek(key)? != current);
        }
    }
    Ok(moved)
}
