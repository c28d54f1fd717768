//! Keeping a scope's fiscal year as it is while its first counter is made.
//!
//! A number printed under one `year_starts` could be printed again under another. So a caller
//! shares the scope's lock before it reads the settings, and `configure` owns the lock while it looks
//! for counters. A transaction that passes its budget of scopes locks the series as a whole.

use std::cell::RefCell;

use serialno_core::plan::KeyRange;
use serialno_core::{Definition, Key, Result, clean_scope, same_scope};

use crate::pg::catalog;
use crate::pg::datum::{Row, Text};
use crate::pg::lock::{Lock, LockMode, Space, Wait};
use crate::pg::table::{Keys, Table};

const BUDGET: usize = 16;

/// The locks on scopes that this transaction has taken.
#[derive(Default)]
struct Holdings {
    /// The first. A rollback that releases it releases the later ones too.
    oldest: Option<Lock>,
    count: usize,
    /// The name of the last scope that was found to need no lock.
    settled: String,
}

thread_local! {
    static HELD: RefCell<Holdings> = RefCell::default();
}

/// Keeps the year of `scope` from changing until this transaction ends.
pub fn share(series: &Definition, scope: &str) -> Result<()> {
    let name = [&series.name, clean_scope(scope)].join(":");
    if lock_scope(series, &name, LockMode::Intent, LockMode::Share) {
        return Ok(());
    }
    let all = Lock::new(Space::AllScopes, &series.name, LockMode::Share);
    if all.is_mine() || HELD.with_borrow(|held| same_scope(&held.settled, &name)) {
        return Ok(());
    }
    match has_counters(series, scope)? {
        true => HELD.with_borrow_mut(|held| held.settled = name),
        false => acquire(&all),
    }
    Ok(())
}

/// Waits until no other transaction has numbered for `scope`, and keeps it so.
pub fn own(series: &Definition, scope: &str) {
    let name = [&series.name, scope].join(":");
    if !lock_scope(series, &name, LockMode::Write, LockMode::Exclusive) {
        acquire(&Lock::new(
            Space::AllScopes,
            &series.name,
            LockMode::Exclusive,
        ));
    }
}

/// Whether `scope` has a counter that is committed, or that an earlier command has made.
pub fn has_counters(series: &Definition, scope: &str) -> Result<bool> {
    let table = Table::open(catalog::get()?.sequence, LockMode::Read);
    let KeyRange { exact, from, below } = KeyRange::around_scope(series, scope);
    let is_its =
        |row: Row| Key::new(&row.get::<Text>(1)).is_ok_and(|key| series.is_of_scope(key, scope));
    let ranges = [Keys::Between(&from, &below), Keys::One(&exact)];
    Ok((ranges.into_iter()).any(|keys| table.newest(keys, is_its).any(|found| found)))
}

/// False if that is past the budget. `intent` is what shows to those who lock the whole series.
fn lock_scope(series: &Definition, name: &str, intent: LockMode, mode: LockMode) -> bool {
    let lock = Lock::new(Space::Scope, name, mode);
    if lock.is_mine() {
        return true;
    } else if !HELD
        .with_borrow(|held| held.oldest)
        .is_some_and(|it| it.is_mine())
    {
        HELD.set(Holdings::default());
    } else if HELD.with_borrow(|held| held.count == BUDGET) {
        return false;
    }
    Lock::new(Space::AllScopes, &series.name, intent).acquire(Wait::Yes);
    acquire(&lock);
    HELD.with_borrow_mut(|held| {
        held.oldest.get_or_insert(lock);
        held.count += 1;
    });
    true
}

fn acquire(lock: &Lock) {
    lock.acquire(Wait::Yes);
    catalog::refresh();
}
