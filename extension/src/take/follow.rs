//! Moving a counter up to a number that a row brings, at once.

use serialno_core::{Count, Counter, Definition, ErrorKind, Key, Mode, Result};

use super::{claims, counter};
use crate::modes::concurrent;
use crate::store::counters;

/// Makes the next number of `key` higher than `number`, unless its series cycles.
#[inline]
pub fn follow(series: &Definition, key: Key, number: i64) -> Result<()> {
    if series.cycle || series.mode != Mode::Gapless && follow_in_stock(series, key, number)? {
        return Ok(());
    }
    claims::honour(key)?;
    claims::change(key, |_, counter| {
        *counter = (series.rule().pass(Some(*counter), number)).unwrap_or(*counter);
    })
}

/// Takes the numbers in between as a caller would, so that no other waits for this transaction.
/// False if only the row can be moved.
#[inline]
fn follow_in_stock(series: &Definition, key: Key, number: i64) -> Result<bool> {
    if concurrent::pass(key, number)? {
        return Ok(true);
    }
    let take_between = || -> Result<bool> {
        // The row's ceiling says nothing while a reservation under it may still be on its way.
        counter::warm(key)?;
        let Some(row) = counters::find(key)? else {
            return Ok(false);
        };
        let Some(last) = concurrent::last_in_stock(key)? else {
            return Ok(false);
        };
        let issued = last.map(|current_no| Counter { current_no, ..row });
        let n = Count::reaching(series.rule(), issued, number);
        Ok(n.get() == 0 || concurrent::take_up_to(key, n, number)?)
    };
    match take_between() {
        Err(error) if [ErrorKind::Exhausted, ErrorKind::Unavailable].contains(&error.kind) => {
            Ok(false)
        }
        outcome => outcome,
    }
}
