//! Taking numbers from a key, in whatever mode its series has.

use serialno_core::{Count, Counter, Error, ErrorKind, Key, Result, Rule, Run};

use crate::gapless::{self, held};
use crate::pg::backend;
use crate::pg::counters::counter_in;
use crate::pg::table::Keys;
use crate::series;

/// The next `n` numbers of `key`.
#[inline]
pub fn take(key: Key, n: Count) -> Result<Run> {
    require_writable(key.as_str())?;
    if n.get() == 0 {
        return Ok(Rule::PLAIN.take_up_to(None, 0));
    }
    match held::count(key, n) {
        Some(counted) => counted,
        None => take_by_mode(key, n),
    }
}

fn take_by_mode(key: Key, n: Count) -> Result<Run> {
    if let Some(series) = series::find(key.series())? {
        series.split(key)?;
    }
    gapless::take(key, n)
}

/// A number that nothing issued from `key` in its current lap exceeds. None if it has issued none.
pub fn peek(key: Key) -> Result<Option<i64>> {
    let table = series::counters_table()?;
    let counter: Option<Counter> = table.newest(Keys::One(key.as_str()), counter_in).next();
    Ok(counter.map(|counter| counter.current_no))
}

/// Refuses to change the counter or series `name` in a read-only transaction.
#[inline]
pub fn require_writable(name: &str) -> Result<()> {
    if !backend::is_read_only() {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::ReadOnly,
        format!("cannot change \"{name}\" in a read-only transaction"),
        "Use a read-write transaction on the primary. serialno.peek works here.",
    ))
}
