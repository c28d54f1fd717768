//! `serialno.configure`: a scope's own prefix, time zone, fiscal year and next number.

use serialno_core::plan::Occasion;
use serialno_core::settings::Choice;
use serialno_core::{Definition, Key, Mode, Result, Settings};

use super::{admin, catch_up};
use crate::pg::lock::Wait;
use crate::pg::time::{self, Moment};
use crate::store::row::require_writable;
use crate::store::sources::spelling::{self, Purpose};
use crate::store::{counters, locks, records, series, settings, year_lock};
use crate::take::standing::standing;

pub fn configure(name: &str, scope: &str, choice: &Choice, next: Option<i64>) -> Result<()> {
    require_writable(name)?;
    locks::share_series(Key::new(name)?.as_str(), Wait::Yes)?;
    let series = &*series::require(name)?;
    let scope = &spelling::spelt(&series.name, scope, Purpose::Take)?;
    let (old, new) = store(series, scope, choice)?;
    let own = series.for_scope(&new);
    if new.prefix != old.prefix {
        // Rows that have the new prefix were strangers until now.
        catch_up::past_all(series, Some(scope), Occasion::Asked)?;
    }
    next.map_or(Ok(()), |next| move_to(&own, scope, next))
}

/// Returns the settings before and after. A call that changes nothing writes and locks nothing.
fn store(series: &Definition, scope: &str, choice: &Choice) -> Result<(Settings, Settings)> {
    let has_counters = || {
        counters::table()?;
        // Those who hold the lock may be waiting for this transaction's counter.
        if year_lock::has_counters(series, scope)? {
            return Ok(true);
        }
        year_lock::own(series, scope);
        year_lock::has_counters(series, scope)
    };
    let zone_exists = |zone: &str| time::zone_named(zone).is_some();
    loop {
        let stored = series
            .configurable
            .then(|| settings::find(&series.name, scope));
        let old = stored.transpose()?.flatten().unwrap_or_default();
        let new = series.configure(scope, &old, choice, has_counters, zone_exists)?;
        if new == old || settings::replace(&series.name, scope, &old, &new)? {
            return Ok((old, new));
        }
    }
}

/// Makes `next` the next number of the present period. `series` is as the scope has configured it.
fn move_to(series: &Definition, scope: &str, next: i64) -> Result<()> {
    if series.year_can_vary() {
        year_lock::share(series, scope)?;
    }
    let key = series.key(scope, Moment::now().date_in(&series.time_zone)?)?;
    let key = Key::new(&key)?;
    let mut moved = None;
    if series.mode == Mode::Gapless {
        admin::rewrite(key, |found| {
            moved = series.move_to(found.starting_point(key)?, next)?;
            Ok(moved.as_ref().map(|(counter, _)| *counter))
        })?;
    } else {
        // The row holds a ceiling, which may lie beyond `next`.
        moved = series.move_to(standing(series, key)?, next)?;
        if let Some((counter, _)) = &moved {
            admin::advance(key, counter.current_no)?;
        }
    }
    records::add_voids(moved.map(|(_, void)| (key.to_string(), void)).as_slice())
}
