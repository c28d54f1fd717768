//! Sources: columns whose numbers a series must stay ahead of.

pub mod condition;
pub mod registry;
pub mod scan;
pub mod search;

use serialno_core::{Definition, Key, Result};

use self::search::Filter;
use super::settings;
use crate::pg::{catalog, cursor};

pub fn has_sources(series: &Definition) -> Result<bool> {
    registry::has_series(&series.name)
}

/// The highest number that the sources of `series` hold for the counter `key`.
pub fn highest(series: &Definition, key: Key) -> Result<Option<i64>> {
    // Outside gapless mode the caller holds no lock that would have told it of a new source.
    catalog::refresh();
    if !has_sources(series)? {
        return Ok(None);
    }
    let (scope, period) = series.split(key)?;
    let mut locator = match period {
        Some(period) => settings::locator(series, period.year()),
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
            let filter = Filter::counter(locator.series_for(scope), scope, period, &source.columns);
            source.each_number(series, &filter, &mut locator, |key, number| {
                if Some(number) > highest && key == wanted {
                    highest = Some(number);
                }
            })?;
        }
        Ok(highest)
    })
}
