//! Concurrent and Redis mode: numbers come from a stock in shared memory, under a stored ceiling.

mod direct;
mod fetch;
mod memory;
pub mod offset;
mod queue;
mod waiting;
pub mod worker;

use std::cell::RefCell;

use serialno_core::{Count, Definition, Key, Result, Run};

pub use direct::take_from_row;
use memory::{Entry, Memory, Slot};
pub use waiting::Outcome;

use crate::pg::catalog;

/// The entry that this backend took from last, which spares most calls two look-ups.
#[derive(Default)]
struct Recent {
    key: String,
    version: u64,
    entry: Option<(Slot, u64)>,
}

thread_local! {
    static RECENT: RefCell<Recent> = RefCell::default();
}

/// The next `n` numbers, if `key` is the one used last and the same stock still has them.
#[inline]
pub fn take_again(key: Key, n: Count) -> Option<Run> {
    let (slot, generation) = RECENT.with_borrow(|recent| {
        recent
            .entry
            .filter(|_| recent.version == catalog::version() && recent.key == key.as_str())
    })?;
    Some(take_in_stock(slot, Some(generation), key, n)?.0)
}

pub fn take(key: Key, n: Count) -> Result<Outcome> {
    let version = catalog::version();
    let slot = Memory::get()?.slot(key);
    let outcome = match take_in_stock(slot, None, key, n) {
        Some((run, generation)) => {
            RECENT.with_borrow_mut(|recent| {
                key.as_str().clone_into(&mut recent.key);
                (recent.version, recent.entry) = (version, Some((slot, generation)));
            });
            Outcome::Served(run)
        }
        None => waiting::wait_for(key, n.get(), n.get())?,
    };
    // This stock may follow a redefinition, and then its numbers must not be printed the old way.
    catalog::catch_up();
    Ok(outcome)
}

/// Stocks `key` and takes nothing.
pub fn warm(key: Key) -> Result<()> {
    waiting::wait_for(key, 1, 0).map(drop)
}

/// The numbers and their entry's generation, which must be `expected` if that is given.
#[inline]
fn take_in_stock(slot: Slot, expected: Option<u64>, key: Key, n: Count) -> Option<(Run, u64)> {
    let ((run, ask), generation) = slot.with(|entry| {
        let same = expected.is_none_or(|generation| generation == entry.generation);
        Some((same.then(|| take_from(entry, n.get()))??, entry.generation))
    })??;
    if ask {
        queue::ask(key);
    }
    Some((run, generation))
}

/// The numbers, and whether this caller should ask the worker for more ahead of need.
#[inline]
fn take_from(entry: &mut Entry, n: u64) -> Option<(Run, bool)> {
    let run = entry.stock.take(n)?;
    let ask = !entry.asked && entry.stock.is_low();
    entry.asked |= ask;
    Some((run, ask))
}

/// The last number that `key` issued, where memory knows better than the ceiling.
pub fn last(key: Key) -> Result<Option<Option<i64>>> {
    Ok(slot_if_in_use(key)?.and_then(|slot| slot.with(|entry| entry.stock.last())?))
}

/// Passes over `key`'s numbers up to `last`. False if that takes a change to the row.
pub fn pass(key: Key, last: i64) -> Result<bool> {
    let passed = slot_if_in_use(key)?.and_then(|slot| slot.with(|entry| entry.stock.pass(last)));
    Ok(passed == Some(true))
}

/// Discards the stock of `key`, whose row this transaction holds.
pub fn discard(key: Key) -> Result<()> {
    slot_if_in_use(key)?.into_iter().for_each(Slot::remove);
    Ok(())
}

/// Discards the stocks of a series, or of all, that this transaction holds exclusively.
pub fn discard_all(series: Option<&Definition>) -> Result<()> {
    if let Some(memory) = Memory::if_in_use()? {
        memory.remove_all(series.map(|series| &*series.name));
    }
    Ok(())
}

fn slot_if_in_use(key: Key) -> Result<Option<Slot>> {
    Ok(Memory::if_in_use()?.map(|memory| memory.slot(key)))
}
