//! Where a counter stands, for those who take nothing from it.

use serialno_core::{Counter, Definition, Key, Result};

use super::counter::last_issued;
use crate::store::{counters, sources};

/// The counter that `key`'s next number would follow. None where that would be the start.
pub fn standing(series: &Definition, key: Key) -> Result<Option<Counter>> {
    let Some(row) = counters::find(key)? else {
        return Ok(sources::highest(series, key)?.and_then(|last| series.rule().pass(None, last)));
    };
    let last = last_issued(key, Some(series), row)?;
    let current_no = last.unwrap_or(series.start.saturating_sub(row.step));
    Ok(Some(Counter { current_no, ..row }))
}
