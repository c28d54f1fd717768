//! The locks on keys and series, of which one transaction holds a bounded number.

use std::cell::RefCell;
use std::thread::LocalKey;

use serialno_core::{Key, Result};

use crate::pg::backend::{self, SubTransactionId};
use crate::pg::catalog;
use crate::pg::lock::{Acquired, Lock, LockMode, Space, Wait};
use crate::pg::table::Table;

/// Of each kind, so that together they stay within the default `max_locks_per_transaction`.
pub const BUDGET: usize = 24;

/// The locks of one kind that this transaction holds, each as the subtransaction that took it.
type Holdings = RefCell<Vec<SubTransactionId>>;

thread_local! {
    static KEYS: Holdings = const { RefCell::new(Vec::new()) };
    static SERIES: Holdings = const { RefCell::new(Vec::new()) };
}

/// Notes that the locks of `first` and of every later subtransaction are gone.
pub fn released_from(first: SubTransactionId) {
    for held in [&KEYS, &SERIES] {
        held.with_borrow_mut(|held| held.retain(|&taker| taker < first));
    }
}

fn within_budget(held: &'static LocalKey<Holdings>) -> bool {
    held.with_borrow(Vec::len) < BUDGET
}

/// A place at the head of a key's queue. It lasts until the transaction ends, unless it is left.
///
/// Waiters on a row all wake at each commit and fight for it; waiters here wake one at a time, in
/// order. The row lock alone keeps numbers apart, so past the budget a caller goes without.
pub struct Turn(Option<(Lock, Acquired)>);

impl Turn {
    /// None if others are ahead and `wait` forbids waiting.
    pub fn take(key: Key, wait: Wait) -> Option<Self> {
        if !within_budget(&KEYS) {
            return Some(Self(None));
        }
        let lock = Lock::new(Space::Key, key.as_str(), LockMode::Exclusive);
        Some(Self(Some((lock, acquire(&lock, wait, &KEYS)?))))
    }

    /// Call this before waiting for anything else: its holder may be about to join this queue.
    pub fn leave(self) {
        if let Some((lock, acquired)) = self.0 {
            release(&lock, acquired, &KEYS);
        }
    }
}

/// Keeps the series `name` from being defined or changed until this transaction ends.
///
/// False if that is under way and `wait` forbids waiting.
pub fn share_series(name: &str, wait: Wait) -> bool {
    let lock = Lock::new(Space::Series, name, LockMode::Share);
    let lock = match within_budget(&SERIES) || lock.is_mine() {
        true => lock,
        false => Lock::new(Space::AllSeries, "", LockMode::Share),
    };
    let acquired = acquire(&lock, wait, &SERIES);
    if acquired == Some(Acquired::Now) {
        catalog::refresh();
    }
    acquired.is_some()
}

/// Waits until no other transaction has taken from a row of the series `name`, and keeps it so.
pub fn own_series(name: &str) -> Result<()> {
    let lock = Lock::new(Space::Series, name, LockMode::Exclusive);
    if within_budget(&SERIES) || lock.is_mine() {
        // Whoever holds one of the two may go on to want the other, so neither is held in a wait.
        let all = Lock::new(Space::AllSeries, "", LockMode::Write);
        loop {
            let acquired = acquire(&lock, Wait::Yes, &SERIES).expect("waited for the lock");
            if all.acquire(Wait::No).is_some() {
                break;
            }
            release(&lock, acquired, &SERIES);
            all.acquire(Wait::Yes);
            if acquire(&lock, Wait::No, &SERIES).is_some() {
                break;
            }
            all.release();
        }
    } else {
        Table::open(catalog::get()?.sequence, LockMode::Exclusive);
    }
    catalog::refresh();
    Ok(())
}

/// Whether this transaction has called [`own_series`] for `name`, within its budget.
pub fn owns_series(name: &str) -> bool {
    Lock::new(Space::Series, name, LockMode::Exclusive).is_mine()
}

fn acquire(lock: &Lock, wait: Wait, held: &'static LocalKey<Holdings>) -> Option<Acquired> {
    let acquired = lock.acquire(wait)?;
    if acquired == Acquired::Now {
        let taker = backend::subtransaction();
        held.with_borrow_mut(|held| held.push(taker));
    }
    Some(acquired)
}

fn release(lock: &Lock, acquired: Acquired, held: &'static LocalKey<Holdings>) {
    lock.release();
    if acquired == Acquired::Now {
        held.with_borrow_mut(Vec::pop);
    }
}
