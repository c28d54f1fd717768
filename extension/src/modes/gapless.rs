//! Gapless mode: numbers come from the counter's row, in the caller's transaction.

use serialno_core::{Count, Counter, Definition, Key, Mode, Result, Run};

use crate::store::{held, row};

/// Takes from the row, which is also how other modes go on when the worker cannot help.
///
/// `stocked` gives the numbers if the series turns out to be in one of those.
pub fn take(
    key: Key,
    n: Count,
    stocked: impl Fn(Key, &Definition, Option<Counter>, u64) -> Result<Run>,
) -> Result<Run> {
    let updated = row::update(key, |found| {
        let counter = found.starting_point(key)?;
        if let Some(series) = &found.series {
            series.rule().following(key, counter)?;
        }
        let run = match found.stocked_series() {
            Some(series) => stocked(key, series, counter, n.get())?,
            None => found.rule().take(key, counter, n.get())?,
        };
        Ok((Some(run.counter()), run))
    })?;
    if let Some((place, counter)) = updated.held {
        let needs_redis = updated
            .series
            .as_ref()
            .is_some_and(|series| series.mode == Mode::Redis);
        held::remember(key, place, counter, updated.series, !needs_redis)?;
    }
    Ok(updated.outcome)
}
