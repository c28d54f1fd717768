//! What can be done with a stock without waiting: taking, reading, passing over and discarding.

use std::cell::RefCell;
use std::rc::Rc;

use serialno_core::{Count, Counter, Definition, Key, Result, Run};

use super::dispatch;
use super::entry::{Entry, Way};
use super::memory::{Memory, Slot};
use crate::store::cache::{self, Cache};

/// The entry that this backend took from last, which spares most calls two look-ups.
#[derive(Default)]
struct Recent {
    key: String,
    entry: Option<(Slot, u64)>,
}

thread_local! {
    static RECENT: Cache<Rc<RefCell<Recent>>> = const { Cache::new() };
}

/// The next `n` numbers, if `key` is the one used last and the same stock still has them.
#[inline]
pub fn take_again(key: Key, n: Count) -> Option<Run> {
    let (slot, generation) = cache::peek(&RECENT, |recent| {
        let recent = recent.borrow();
        recent.entry.filter(|_| recent.key == key.as_str())
    })?;
    Some(take_in_stock(slot, Some(generation), key, n)?.0)
}

/// The next `n` numbers, if `key`'s stock has them.
pub fn take(key: Key, n: Count) -> Result<Option<Run>> {
    let recent = cache::get(&RECENT, |_| Ok(Rc::default()))?;
    let slot = Memory::get()?.slot(key);
    Ok(take_in_stock(slot, None, key, n).map(|(run, generation)| {
        let mut recent = recent.borrow_mut();
        key.as_str().clone_into(&mut recent.key);
        recent.entry = Some((slot, generation));
        run
    }))
}

/// The numbers and their entry's generation, which must be `expected` if that is given.
#[inline]
fn take_in_stock(slot: Slot, expected: Option<u64>, key: Key, n: Count) -> Option<(Run, u64)> {
    let ((run, ask), generation) = slot.with(|entry| {
        let same = expected.is_none_or(|generation| generation == entry.generation);
        Some((same.then(|| take_from(entry, n.get()))??, entry.generation))
    })??;
    if ask {
        dispatch::ask_ahead(key);
    }
    Some((run, generation))
}

/// The numbers, and whether this caller should ask the worker for more ahead of need.
#[inline]
pub fn take_from(entry: &mut Entry, n: u64) -> Option<(Run, bool)> {
    let run = entry.stock.take(n)?;
    let ask = !entry.asked && entry.stock.is_low();
    entry.asked |= ask;
    Some((run, ask))
}

/// The last number that `key`'s stock issued, with None inside if there was none. It is under a
/// ceiling that is stored.
pub fn last_in_stock(key: Key) -> Result<Option<Option<i64>>> {
    Ok(slot_if_in_use(key)?.and_then(|slot| slot.with(|entry| entry.stock.last())?))
}

/// The last number that `key` issued, where memory knows better than its `row`.
pub fn last(key: Key, series: &Definition, row: Counter) -> Result<Option<Option<i64>>> {
    let last = |way: &mut Way| {
        let spent = || {
            Some(
                way.spent?
                    .resume(series, Some(row))
                    .map(|last| last.current_no),
            )
        };
        way.entry
            .and_then(|entry| entry.stock.last())
            .or_else(spent)
    };
    Ok(slot_if_in_use(key)?.and_then(|slot| slot.with_way(last)?))
}

/// Passes over `key`'s numbers up to `last`. False if that takes a change to the row.
pub fn pass(key: Key, last: i64) -> Result<bool> {
    let passed = slot_if_in_use(key)?.and_then(|slot| slot.with(|entry| entry.stock.pass(last)));
    Ok(passed == Some(true))
}

/// Discards the stock of `key`, whose row this transaction holds.
pub fn discard(key: Key) -> Result<()> {
    slot_if_in_use(key)?
        .into_iter()
        .for_each(Slot::remove_stock);
    Ok(())
}

/// As [`discard`], where the counter may go back: what was spent can then be issued again.
pub fn forget(key: Key) -> Result<()> {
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
