//! The locks on keys and series, of which one transaction holds a bounded number.

use std::cell::{Cell, RefCell};
use std::thread::LocalKey;

use serialno_core::{Key, Result};

use crate::pg::backend::{self, SubTransactionId};
use crate::pg::lock::{self, Acquired, Lock, LockMode, Space, Wait};
use crate::pg::table::Table;
use crate::pg::versions::{self, Touch, Writing};
use crate::pg::{catalog, deadlock};

/// Of each kind, so that together they stay within the default `max_locks_per_transaction`.
pub const BUDGET: usize = 24;

/// A transaction that owns this many series without having written their rows locks all counters.
const MOST_OWNED: usize = 1_000;

/// The locks of one kind that this transaction holds, each as the subtransaction that took it.
type Holdings = RefCell<Vec<SubTransactionId>>;

thread_local! {
    /// The lock that [`own_series`] took last, and in which subtransaction.
    static NEWEST_OWNED: Cell<Option<(Lock, SubTransactionId)>> = const { Cell::new(None) };
    static KEYS: Holdings = const { RefCell::new(Vec::new()) };
    static SERIES: Holdings = const { RefCell::new(Vec::new()) };
}

/// Notes that the locks of `first` and of every later subtransaction are gone.
pub fn released_from(first: SubTransactionId) {
    deadlock::ended_from(first);
    NEWEST_OWNED.set(None);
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

/// Waits for the transactions that have changed `key`'s row through this extension.
pub fn wait_for_turn_holders(key: Key) {
    Lock::new(Space::Key, key.as_str(), LockMode::Exclusive).wait_for_holders();
}

/// Keeps the series `name` from being defined or changed until this transaction ends.
///
/// False if that is under way and `wait` forbids waiting.
pub fn share_series(name: &str, wait: Wait) -> Result<bool> {
    Ok(share(name, wait)?.is_some())
}

/// Waits until no other transaction is changing the series `name`, and keeps no lock.
pub fn wait_for_series(name: &str) -> Result<()> {
    if let Some((lock, acquired)) = share(name, Wait::Yes)? {
        release(&lock, acquired, &SERIES);
    }
    Ok(())
}

fn share(name: &str, wait: Wait) -> Result<Option<(Lock, Acquired)>> {
    let lock = Lock::new(Space::Series, name, LockMode::Share);
    let lock = match within_budget(&SERIES) || lock.is_mine() {
        true => lock,
        false => Lock::new(Space::AllSeries, "", LockMode::Share),
    };
    loop {
        let Some(acquired) = acquire(&lock, wait, &SERIES) else {
            return Ok(None);
        };
        if acquired == Acquired::Before {
            return Ok(Some((lock, acquired)));
        }
        let Some(owner) = owner_by_row(name)? else {
            return Ok(Some((lock, acquired)));
        };
        release(&lock, acquired, &SERIES);
        match wait {
            Wait::Yes => owner.wait(),
            Wait::No => return Ok(None),
        }
    }
}

/// Has this transaction lose any deadlock from here on, as a deploy should.
pub fn give_way() {
    deadlock::give_way();
}

/// Waits until no other transaction has taken from a row of the series `name`, and keeps it so.
///
/// Call it again after writing the series' row. Past the budget, the uncommitted row then stands in
/// for the lock, so that any number of series can change without filling the lock table.
pub fn own_series(name: &str) -> Result<()> {
    give_way();
    let lock = Lock::new(Space::Series, name, LockMode::Exclusive);
    if !lock.is_mine() {
        if SERIES.with_borrow(Vec::len) >= MOST_OWNED {
            Table::open(catalog::get()?.sequence, LockMode::Exclusive);
            catalog::refresh();
            return Ok(());
        }
        lock::for_subtransaction(|| own(&lock, name))?;
        NEWEST_OWNED.set(Some((lock, backend::subtransaction())));
    }
    if SERIES.with_borrow(Vec::len) > BUDGET
        && NEWEST_OWNED.get() == Some((lock, backend::subtransaction()))
        && has_written(name)?
    {
        Lock::new(Space::SeriesRows, "", LockMode::Share).acquire(Wait::Yes);
        lock::for_subtransaction(|| release(&lock, Acquired::Now, &SERIES));
    }
    Ok(())
}

fn own(lock: &Lock, name: &str) -> Result<()> {
    // Whoever holds one of the two may go on to want the other, so neither is held in a wait.
    let all = Lock::new(Space::AllSeries, "", LockMode::Write);
    loop {
        acquire(lock, Wait::Yes, &SERIES);
        if all.acquire(Wait::No).is_none() {
            release(lock, Acquired::Now, &SERIES);
            all.acquire(Wait::Yes);
            if acquire(lock, Wait::No, &SERIES).is_none() {
                all.release();
                continue;
            }
        }
        let Some(owner) = owner_by_row(name)? else {
            return Ok(());
        };
        release(lock, Acquired::Now, &SERIES);
        all.release();
        owner.wait();
    }
}

/// The transaction whose row stands in for its lock on `name`. With None, what is cached of a
/// series that this transaction has locked is up to date.
fn owner_by_row(name: &str) -> Result<Option<Writing>> {
    if Lock::new(Space::SeriesRows, "", LockMode::Write).is_free() {
        catalog::refresh();
        return Ok(None);
    }
    let owner = Writing::of(&Table::open(catalog::get()?.series, LockMode::Read), name);
    // A commit shows in the row a moment before it is announced.
    catalog::forget();
    Ok(owner)
}

/// Whether this transaction has called [`own_series`] for `name`, short of locking the whole table.
pub fn owns_series(name: &str) -> Result<bool> {
    Ok(
        Lock::new(Space::Series, name, LockMode::Exclusive).is_mine()
            || Lock::new(Space::SeriesRows, "", LockMode::Share).is_mine() && has_written(name)?,
    )
}

fn has_written(name: &str) -> Result<bool> {
    let table = Table::open(catalog::get()?.series, LockMode::Read);
    Ok(versions::own_touch(&table, name) == Touch::Written)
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
