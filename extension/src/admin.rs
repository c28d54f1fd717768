//! Moving, removing and listing counters.

use serialno_core::{Counter, Error, Key, Result};

use crate::counter::require_writable;
use crate::pg::sets::Rows;
use crate::pg::spi;
use crate::row::{self, rule_of};
use crate::{locks, series};

/// Makes the next number of `key` higher than `last`. It never moves a counter back.
pub fn advance(key: Key, last: i64) -> Result<()> {
    require_writable(key.as_str())?;
    row::update(key, |found| {
        if let Some(series) = &found.series {
            series.split(key)?;
        }
        Ok((found.rule().advance(key, found.counter, last)?, ()))
    })?;
    Ok(())
}

/// Moves the counters of the series `name`, or all counters, as `n` calls would.
pub fn skip(n: i64, name: Option<&str>) -> Result<()> {
    let subject = name.unwrap_or("serialno.sequence");
    require_writable(subject)?;
    let n = u64::try_from(n).map_err(|_| {
        Error::invalid(
            format!("cannot skip {n} numbers in \"{subject}\""),
            "Skip 0 or more. serialno.restart is the way back.",
        )
    })?;
    let series = name.map(series::require).transpose()?;
    series::each_counter(series.as_ref().map(|series| &*series.name), |key, _| {
        row::update(key, |found| {
            let Some(counter) = found.counter else {
                return Ok((None, ()));
            };
            let run = found.rule().skip(key, counter, n)?;
            Ok(((!run.is_empty()).then(|| run.counter()), ()))
        })?;
        Ok(())
    })
}

/// Makes the next number of `key` its series' start.
pub fn restart(key: Key) -> Result<()> {
    require_writable(key.as_str())?;
    row::update(key, |found| {
        let restarted = found
            .counter
            .map(|counter| found.rule().restart(key, counter));
        Ok((restarted.transpose()?, ()))
    })?;
    Ok(())
}

pub fn forget(key: Key) -> Result<()> {
    require_writable(key.as_str())?;
    row::update(key, |_| Ok((None, ())))?;
    spi::execute_as_owner("DELETE FROM serialno.sequence WHERE key = $1", &[&key])
}

/// Forgets `name` and every key that starts with `name:`, whether or not a series is defined.
pub fn forget_series(name: &str) -> Result<()> {
    let name = serialno_core::Definition::new(name)?.name;
    require_writable(&name)?;
    locks::own_series(&name)?;
    let (from, below) = series::key_range(&name);
    spi::execute_as_owner(
        "DELETE FROM serialno.sequence WHERE key = $1 OR key >= $2 AND key < $3",
        &[&name, &from, &below],
    )
}

/// Fills the view `serialno.counters`.
pub fn list(rows: &Rows) -> Result<()> {
    series::each_counter(None, |key, counter: Counter| {
        let series = series::find(key.series())?;
        let series = series.as_deref();
        let (scope, period) = series
            .and_then(|series| series.split(key).ok())
            .unwrap_or_default();
        let rule = rule_of(series);
        let remaining = rule
            .remaining(counter)
            .map(|left| i64::try_from(left).unwrap_or(i64::MAX));
        rows.push(&[
            &key,
            &series.map(|series| &*series.name),
            &Some(scope).filter(|scope| !scope.is_empty()),
            &period.map(|period| period.to_string()),
            &series
                .map_or(serialno_core::Mode::Gapless, |series| series.mode)
                .as_str(),
            &counter.current_no,
            &remaining,
        ]);
        Ok(())
    })
}
