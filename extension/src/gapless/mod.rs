//! Gapless mode: numbers come from the counter's row, in the caller's transaction.

pub mod flush;
pub mod held;

use serialno_core::{Count, Key, Result, Run};

use crate::row;

pub fn take(key: Key, n: Count) -> Result<Run> {
    let updated = row::update(key, |found| {
        let run = found.rule().take(key, found.counter, n.get())?;
        Ok((Some(run.counter()), run))
    })?;
    if let Some((place, counter)) = updated.written {
        held::remember(key, place, counter, updated.series);
    }
    Ok(updated.outcome)
}
