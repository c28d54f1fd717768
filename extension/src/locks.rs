//! The locks on keys and series, of which one transaction holds a bounded number.

use std::cell::Cell;
use std::thread::LocalKey;

use serialno_core::{Key, Result};

use crate::pg::catalog;
use crate::pg::lock::{Acquired, Lock, LockMode, Space, Wait};
use crate::pg::table::Table;

/// Of each kind, so that together they stay within the default `max_locks_per_transaction`.
pub const BUDGET: usize = 24;

thread_local! {
    static KEYS: Cell<usize> = const { Cell::new(0) };
    static SERIES: Cell<usize> = const { Cell::new(0) };
}

pub fn transaction_ended() {
    KEYS.set(0);
    SERIES.set(0);
}

/// A place at the head of a key's queue. It lasts until the transaction ends, unless it is left.
///
/// Waiters on a row all wake at each commit and fight for it; waiters here wake one at a time, in
/// order. The row lock alone keeps numbers apart, so past the budget a caller goes without.
pub struct Turn(Option<(Lock, Acquired)>);

impl Turn {
    /// None if others are ahead and `wait` forbids waiting.
    pub fn take(key: Key, wait: Wait) -> Option<Self> {
        if KEYS.get() >= BUDGET {
            return Some(Self(None));
        }
        let lock = Lock::new(Space::Key, key.as_str(), LockMode::Exclusive);
        Some(Self(Some((lock, acquire(&lock, wait, &KEYS)?))))
    }

    /// Call this before waiting for anything else: its holder may be about to join this queue.
    pub fn leave(self) {
        if let Some((lock, acquired)) = self.0 {
            lock.release();
            KEYS.set(KEYS.get() - usize::from(acquired == Acquired::Now));
        }
    }
}

/// Keeps the series `name` from being defined or changed until this transaction ends.
///
/// False if that is under way and `wait` forbids waiting.
pub fn share_series(name: &str, wait: Wait) -> bool {
    let lock = Lock::new(Space::Series, name, LockMode::Share);
    let lock = match SERIES.get() < BUDGET || lock.is_mine() {
        true => lock,
        false => Lock::new(Space::AllSeries, "", LockMode::Share),
    };
    let acquired = acquire(&lock, wait, &SERIES);
    if acquired == Some(Acquired::Now) {
        catalog::catch_up();
    }
    acquired.is_some()
}

/// Waits until no other transaction has taken from a row of the series `name`, and keeps it so.
pub fn own_series(name: &str) -> Result<()> {
    let lock = Lock::new(Space::Series, name, LockMode::Exclusive);
    if SERIES.get() < BUDGET || lock.is_mine() {
        Lock::new(Space::AllSeries, "", LockMode::Write).acquire(Wait::Yes);
        acquire(&lock, Wait::Yes, &SERIES);
    } else {
        Table::open(catalog::get()?.sequence, LockMode::Exclusive);
    }
    catalog::catch_up();
    Ok(())
}

/// Whether this transaction has called [`own_series`] for `name`, within its budget.
pub fn owns_series(name: &str) -> bool {
    Lock::new(Space::Series, name, LockMode::Exclusive).is_mine()
}

fn acquire(lock: &Lock, wait: Wait, held: &'static LocalKey<Cell<usize>>) -> Option<Acquired> {
    let acquired = lock.acquire(wait)?;
    held.set(held.get() + usize::from(acquired == Acquired::Now));
    Some(acquired)
}
