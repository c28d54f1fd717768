//! Changing one counter's row: the locks, in their order, and the write.

use std::rc::Rc;

use serialno_core::plan::rule_of;
use serialno_core::{Counter, Definition, Error, ErrorKind, Key, Mode, Result, Rule};

use super::locks::{self, Turn};
use super::series;
use super::{flush, held, sources};
use crate::pg::counters::{Claim, Counters, Place};
use crate::pg::lock::Wait;
use crate::pg::{backend, memory};

/// A counter and its series, neither of which another transaction can change any more.
pub struct Found {
    pub series: Option<Rc<Definition>>,
    /// None where the key is new.
    pub counter: Option<Counter>,
}

pub struct Updated<T> {
    pub series: Option<Rc<Definition>>,
    /// The row as it stands now, locked or written.
    pub held: Option<(Place, Counter)>,
    pub outcome: T,
}

impl Found {
    pub fn rule(&self) -> Rule {
        rule_of(self.series.as_deref())
    }

    /// The stored counter, for a key that its series accepts.
    pub fn accepted(&self, key: Key) -> Result<Option<Counter>> {
        if let Some(series) = &self.series {
            series.split(key)?;
        }
        Ok(self.counter)
    }

    /// As [`Found::accepted`], where a new counter follows the sources.
    pub fn starting_point(&self, key: Key) -> Result<Option<Counter>> {
        match (self.accepted(key)?, &self.series) {
            (None, Some(series)) => {
                Ok(sources::highest(series, key)?.and_then(|last| series.rule().pass(None, last)))
            }
            (counter, _) => Ok(counter),
        }
    }

    /// The series, if its counters have a stock in shared memory.
    pub fn stocked_series(&self) -> Option<&Definition> {
        self.series
            .as_deref()
            .filter(|series| series.mode != Mode::Gapless)
    }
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

/// Locks `key`'s row and stores the counter that `decide` gives, if it gives one.
///
/// `decide` runs again if another transaction creates the row first.
pub fn update<T>(
    key: Key,
    decide: impl FnMut(&Found) -> Result<(Option<Counter>, T)>,
) -> Result<Updated<T>> {
    Ok(try_update(key, Wait::Yes, decide)?.expect("waited for every lock"))
}

/// As [`update`]. None if another transaction is in the way and `wait` forbids waiting.
pub fn try_update<T>(
    key: Key,
    wait: Wait,
    mut decide: impl FnMut(&Found) -> Result<(Option<Counter>, T)>,
) -> Result<Option<Updated<T>>> {
    backend::refuse_parallel_mode();
    memory::check()?;
    let Some(table) = Counters::open(wait)? else {
        return Ok(None);
    };
    let hint = held::surrender(&table, key)?;
    loop {
        let Some((turn, row)) = flush::counter_write(|| claim(&table, key, hint, wait))? else {
            return Ok(None);
        };
        let series = series::find(key.series())?;
        let found = Found {
            series,
            counter: row.map(|(_, counter)| counter),
        };
        let (counter, outcome) = decide(&found)?;
        let place = row.map(|(place, _)| place);
        let written = match counter {
            Some(counter) => store(&table, key, place, counter)?.map(|place| (place, counter)),
            None => None,
        };
        if row.is_none() && written.is_none() {
            turn.leave();
            // A lost race to create the row, or a row that moved while it was being looked for.
            if counter.is_some() || table.contains(key) {
                continue;
            }
        }
        return Ok(Some(Updated {
            series: found.series,
            held: written.or(row),
            outcome,
        }));
    }
}

type Locked = (Place, Counter);

/// Takes the key's turn, then the series' lock, then the row's.
///
/// `define` and plain SQL take no turn, so whoever holds the series or the row may yet queue for
/// one. Waiting for them at the head of the queue would deadlock: step aside, wait, queue again.
/// For the same reason, a turn is kept only together with the row.
fn claim(
    table: &Counters,
    key: Key,
    hint: Option<Place>,
    wait: Wait,
) -> Result<Option<(Turn, Option<Locked>)>> {
    let row = |wait| {
        if !locks::share_series(key.series(), wait)? {
            return Ok(Claim::Busy);
        }
        // The index would lead through every version that this transaction has written.
        let reclaimed =
            hint.and_then(|place| Some(Claim::Locked(place, table.reclaim(key, place)?)));
        Ok(reclaimed.unwrap_or_else(|| table.claim(key, wait)))
    };
    loop {
        let Some(turn) = Turn::take(key, wait) else {
            return Ok(None);
        };
        match row(Wait::No)? {
            Claim::Locked(place, counter) => return Ok(Some((turn, Some((place, counter))))),
            Claim::Missing => return Ok(Some((turn, None))),
            Claim::Busy => turn.leave(),
        }
        if wait == Wait::No {
            return Ok(None);
        }
        row(Wait::Yes)?;
    }
}

/// None if the row was missing and another transaction has created it since.
fn store(
    table: &Counters,
    key: Key,
    place: Option<Place>,
    counter: Counter,
) -> Result<Option<Place>> {
    let command = backend::next_command();
    flush::counter_write(|| match place {
        Some(place) => table.update(key, place, counter, command).map(Some),
        None => table.insert(key, counter, command),
    })
}
