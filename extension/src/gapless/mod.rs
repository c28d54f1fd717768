//! Gapless mode: numbers come from the counter's row, in the caller's transaction.

pub mod flush;
pub mod held;

use serialno_core::{Count, Key, Mode, Result, Run};

use crate::{concurrent, row};

/// Takes from the row, which is also how other modes go on when the worker cannot help.
pub fn take(key: Key, n: Count) -> Result<Run> {
    let updated = row::update(key, |found| {
        let counter = found.starting_point(key)?;
        if let Some(series) = &found.series {
            series.rule().following(key, counter)?;
        }
        let run = match found.stocked_series() {
            Some(series) => concurrent::take_from_row(key, series, counter, n.get())?,
            None => found.rule().take(key, counter, n.get())?,
        };
        Ok((Some(run.counter()), run))
    })?;
    if let Some((place, counter)) = updated.written {
        let needs_redis = updated
            .series
            .as_ref()
            .is_some_and(|series| series.mode == Mode::Redis);
        held::remember(key, place, counter, updated.series, !needs_redis);
    }
    Ok(updated.outcome)
}
