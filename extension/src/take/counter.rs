//! Taking numbers from a key, in whatever mode its series has.

use serialno_core::{Count, Counter, Definition, Key, Mode, Result, Rule, Run};

use super::claims;
use crate::modes::concurrent::{self, Outcome};
use crate::modes::gapless;
use crate::store::row::require_writable;
use crate::store::{counters, held, series};

/// The next `n` numbers of `key`. Copying a run out of a call would cost more than counting it.
#[inline(always)]
pub fn take(key: Key, n: Count) -> Result<Run> {
    require_writable(key.as_str())?;
    if n.get() == 0 {
        return mode_of(key).map(|_| Rule::PLAIN.take_up_to(None, 0));
    }
    claims::honour(key)?;
    if let Some(counted) = held::count(key, n) {
        let (run, mode) = counted?;
        if mode != Mode::Gapless {
            concurrent::counted_on(key, run.counter())?;
        }
        return Ok(run);
    }
    match concurrent::take_again(key, n) {
        Some(run) => Ok(run),
        None => take_by_mode(key, n),
    }
}

#[inline(never)]
fn take_by_mode(key: Key, n: Count) -> Result<Run> {
    if mode_of(key)? != Mode::Gapless
        && let Outcome::Served(run) = concurrent::take(key, n)?
    {
        return Ok(run);
    }
    gapless::take(key, n, concurrent::take_from_row)
}

/// Reserves numbers ahead of the first call. A gapless counter has nothing to reserve.
pub fn warm(key: Key) -> Result<()> {
    require_writable(key.as_str())?;
    match mode_of(key)? {
        Mode::Gapless => Ok(()),
        Mode::Concurrent | Mode::Redis => concurrent::warm(key),
    }
}

/// The mode of `key`'s series, which must accept the key.
fn mode_of(key: Key) -> Result<Mode> {
    match series::find(key.series())? {
        Some(series) => series.split(key).map(|_| series.mode),
        None => Ok(Mode::Gapless),
    }
}

/// A number that nothing issued from `key` in its current lap exceeds. None if it has issued none.
pub fn peek(key: Key) -> Result<Option<i64>> {
    match counters::find(key)? {
        Some(counter) => last_issued(key, series::find(key.series())?.as_deref(), counter),
        None => Ok(None),
    }
}

/// The counter as far as it stays through a crash, which forgets what rollbacks have spent. That
/// is its row, or the last number of its stock.
pub fn passed(key: Key) -> Result<Option<Counter>> {
    let Some(row) = counters::find(key)? else {
        return Ok(None);
    };
    let last = concurrent::last_in_stock(key)?.unwrap_or(Some(row.current_no));
    Ok(last.map(|current_no| Counter { current_no, ..row }))
}

/// As [`peek`], given the row.
pub fn last_issued(key: Key, series: Option<&Definition>, row: Counter) -> Result<Option<i64>> {
    let in_memory = match series {
        Some(series) if series.mode != Mode::Gapless => concurrent::last(key, series, row)?,
        _ => None,
    };
    Ok(in_memory.unwrap_or(Some(row.current_no)))
}
