//! Moving, removing and listing counters.

use serialno_core::plan::{KeyRange, Listing, Void, rule_of};
use serialno_core::{Counter, Definition, Error, Key, Mode, Result};

use crate::modes::concurrent::{self, offset};
use crate::pg::sets::Rows;
use crate::pg::spi;
use crate::store::row::{self, Found, require_writable};
use crate::store::{counters, locks, records, series};
use crate::take::counter::last_issued;

const VOIDS_AT_ONCE: usize = 1_000;

/// Makes the next number of `key` higher than `last`. It never moves a counter back.
pub fn advance(key: Key, last: i64) -> Result<()> {
    require_writable(key.as_str())?;
    if concurrent::pass(key, last)? {
        return Ok(());
    }
    rewrite(key, |found| {
        found.rule().advance(key, found.starting_point(key)?, last)
    })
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
    let mut voids = Vec::new();
    counters::each(series.as_ref().map(|series| &*series.name), |key, _| {
        rewrite(key, |found| {
            let Some(counter) = found.counter else {
                return Ok(None);
            };
            let run = found.rule().skip(key, counter, n)?;
            if let Some(series) = found.stocked_series() {
                offset::reserve(key, series, Some(counter), run.len())?;
            }
            voids.extend(Void::skipped(found.rule(), &run).map(|void| (key.to_string(), void)));
            Ok((!run.is_empty()).then(|| run.counter()))
        })?;
        if voids.len() == VOIDS_AT_ONCE {
            records::add_voids(&std::mem::take(&mut voids))?;
        }
        Ok(())
    })?;
    records::add_voids(&voids)
}

/// Makes the next number of `key` its series' start.
pub fn restart(key: Key) -> Result<()> {
    require_writable(key.as_str())?;
    go_back(key, |found, counter| {
        found.rule().restart(key, counter).map(Some)
    })
}

/// False if there was no such counter.
pub fn forget(key: Key) -> Result<bool> {
    require_writable(key.as_str())?;
    go_back(key, |_, _| Ok(None))?;
    let keys = KeyRange {
        exact: key.to_string(),
        from: String::new(),
        below: String::new(),
    };
    records::forget(&keys)?;
    let delete = "DELETE FROM serialno.sequence WHERE key = $1 RETURNING true";
    Ok(!spi::query_as_owner(delete, &[&key], |_| ())?.is_empty())
}

/// Forgets `name` and every key that starts with `name:`, whether or not a series is defined.
pub fn forget_series(name: &str) -> Result<()> {
    let name = Definition::new(name)?.name;
    require_writable(&name)?;
    locks::own_series(&name)?;
    let series = series::find(&name)?;
    if let Some(series) = &series {
        concurrent::discard_all(Some(series))?;
    }
    if let Some(series) = series.filter(|series| series.mode == Mode::Redis) {
        counters::each(Some(&name), |key, counter| {
            offset::going_back(key, &series, counter, None)
        })?;
    }
    let keys = KeyRange::of_series(&name);
    records::forget(&keys)?;
    if records::are_kept() {
        // The row under the series' own name has its folding, which stays.
        let exact = keys.from.clone();
        records::delete(
            "spelling",
            &KeyRange {
                exact,
                ..keys.clone()
            },
        )?;
    }
    records::delete("sequence", &keys)
}

/// Locks `key`'s row, stores the counter that `decide` gives if any, and discards its stock.
pub fn rewrite(key: Key, mut decide: impl FnMut(&Found) -> Result<Option<Counter>>) -> Result<()> {
    row::update(key, |found| {
        let counter = decide(found)?;
        if found.stocked_series().is_some() {
            concurrent::discard(key)?;
        }
        Ok((counter, ()))
    })?;
    Ok(())
}

/// As [`rewrite`], for a counter that will be lower afterwards or, with None, deleted.
fn go_back(key: Key, decide: impl Fn(&Found, Counter) -> Result<Option<Counter>>) -> Result<()> {
    rewrite(key, |found| {
        // Calls that were rolled back may have left numbers spent, and no row.
        concurrent::forget(key)?;
        let Some(before) = found.counter else {
            return Ok(None);
        };
        let after = decide(found, before)?;
        if let Some(series) = &found.series {
            offset::going_back(key, series, before, after)?;
        }
        Ok(after)
    })
}

/// Fills the view `serialno.counters`.
pub fn list(rows: &Rows) -> Result<()> {
    counters::each(None, |key, row| {
        let series = series::find(key.series())?;
        let series = series.as_deref();
        let last = last_issued(key, series, row)?;
        let current_no = last.unwrap_or(rule_of(series).start.saturating_sub(row.step));
        let listing = Listing::new(key, series, Counter { current_no, ..row });
        rows.push(&[
            &key,
            &listing.series,
            &listing.scope,
            &listing.period.map(|period| period.to_string()),
            &listing.mode.as_str(),
            &last,
            &listing.remaining,
        ]);
        Ok(())
    })
}
