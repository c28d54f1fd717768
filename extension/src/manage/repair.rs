//! Putting a counter's history right: rewinding, voiding, and forgetting a scope.

use serialno_core::plan::{self, KeyRange, Void};
use serialno_core::{Definition, Key, Mode, Result};

use super::{admin, catch_up};
use crate::pg::{catalog, spi};
use crate::store::row::require_writable;
use crate::store::sources;
use crate::store::sources::scan::{self, Open};
use crate::store::sources::spelling::{self, Purpose};
use crate::store::{counters, locks, records, series};
use crate::take::counter;

const FORGET_SETTINGS: &str = "DELETE FROM serialno.scope_setting WHERE series = $1 AND scope = $2";
const FORGET_SPELLING: &str =
    "DELETE FROM serialno.spelling WHERE key >= $1 AND key < $2 AND scope = $3";

/// Returns the counter's last number afterwards.
pub fn rewind(key: Key) -> Result<Option<i64>> {
    require_writable(key.as_str())?;
    locks::give_way();
    catalog::refresh();
    // Writers lock their table before the counter.
    open_to_rewind(key, series::find(key.series())?.as_deref())?;
    admin::rewrite(key, |found| {
        let (series, opened) = open_to_rewind(key, found.series.as_deref())?;
        let Some(counter) = found.counter else {
            return Ok(None);
        };
        let (held, day) = sources::highest_and_latest(series, key, &opened)?;
        let is_dated = |open: &Open| open.source.chronological && open.columns.date.is_some();
        if opened.iter().any(is_dated) {
            records::set_latest_day(key, day)?;
        }
        Ok(plan::rewind(
            series,
            counter,
            held,
            records::highest_void(key)?,
        ))
    })?;
    counter::peek(key)
}

fn open_to_rewind<'a>(
    key: Key,
    series: Option<&'a Definition>,
) -> Result<(&'a Definition, Vec<Open>)> {
    let opened = series.map(|series| scan::open(series, Some(series.split(key)?.0)));
    let opened = opened.transpose()?.unwrap_or_default();
    Ok((plan::check_rewind(key, series, !opened.is_empty())?, opened))
}

pub fn void(key: Key, first: i64, last: i64, reason: &str) -> Result<()> {
    require_writable(key.as_str())?;
    if let Some(series) = series::find(key.series())? {
        series.split(key)?;
        // The lock keeps a rewind from passing these numbers meanwhile.
        if series.mode == Mode::Gapless {
            admin::rewrite(key, |_| Ok(None))?;
        }
    }
    let void = Void::new(key, counter::peek(key)?, first, last, reason)?;
    records::add_voids(&[(key.to_string(), void)])
}

/// Returns how many counters it removed.
pub fn forget_scope(name: &str, scope: &str) -> Result<i64> {
    require_writable(name)?;
    locks::give_way();
    catalog::refresh();
    let series = series::require(name)?;
    let scope = &*spelling::spelt(&series.name, scope, Purpose::Look)?;
    let (_, held) = catch_up::read(&series, Some(scope))?;
    plan::check_forget_scope(&series, scope, held.numbers().next().map(|(key, _)| key))?;
    let mut keys = Vec::new();
    counters::each(
        Some(&KeyRange::around_scope(&series, scope).exact),
        |key, _| {
            keys.extend(series.is_of_scope(key, scope).then(|| key.to_string()));
            Ok(())
        },
    )?;
    keys.iter()
        .try_for_each(|key| admin::forget(Key::new(key)?).map(drop))?;
    let KeyRange { from, below, .. } = KeyRange::of_series(&series.name);
    spi::execute_as_owner(FORGET_SETTINGS, &[&series.name, &scope])?;
    spi::execute_as_owner(FORGET_SPELLING, &[&from, &below, &scope])?;
    Ok(keys.len() as i64)
}
