//! Reading the extension's tables by primary key, without SQL.

use std::ptr;

use pgrx::pg_sys::{self, LOCKMODE, Oid};

use super::backend::{self, Scratch};
use super::datum::{Row, Typed};
use super::lock::{LockMode, Wait};

/// An open table from [`super::catalog::Catalog`].
pub struct Table {
    pub(super) relation: pg_sys::Relation,
    /// A lock for reading goes with the table; any other stays until the transaction ends.
    unlock: LOCKMODE,
}

/// Which keys a scan visits.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    All,
    One(&'a str),
    /// The first two columns of the primary key.
    Pair(&'a str, &'a str),
    /// From the first, and below the second.
    Between(&'a str, &'a str),
}

impl Table {
    /// None if another transaction's lock is in the way and `wait` forbids waiting.
    pub fn try_open(table: Oid, mode: LockMode, wait: Wait) -> Option<Self> {
        let unlock = match mode {
            LockMode::Read => mode as LOCKMODE,
            _ => pg_sys::NoLock as LOCKMODE,
        };
        // SAFETY: the table is locked before it is opened; a missing one is an error.
        unsafe {
            match wait {
                Wait::Yes => pg_sys::LockRelationOid(table, mode as LOCKMODE),
                Wait::No if pg_sys::ConditionalLockRelationOid(table, mode as LOCKMODE) => {}
                Wait::No => return None,
            }
            let relation = pg_sys::table_open(table, pg_sys::NoLock as LOCKMODE);
            Some(Self { relation, unlock })
        }
    }

    pub fn open(table: Oid, mode: LockMode) -> Self {
        Self::try_open(table, mode, Wait::Yes).expect("waited for the lock")
    }

    /// Waits until this transaction could write to `table`, and keeps no lock.
    pub fn wait_to_write(table: Oid) {
        // SAFETY: the lock that is released has just been taken.
        unsafe {
            pg_sys::LockRelationOid(table, LockMode::Write as LOCKMODE);
            pg_sys::UnlockRelationOid(table, LockMode::Write as LOCKMODE);
        }
    }

    pub fn owner(&self) -> Oid {
        // SAFETY: the relation is open.
        unsafe { (*(*self.relation).rd_rel).relowner }
    }

    /// Whether this transaction holds a lock that keeps all others from writing.
    pub fn is_mine_alone(&self) -> bool {
        // SAFETY: the relation is open.
        unsafe { pg_sys::CheckRelationLockedByMe(self.relation, LockMode::Share as LOCKMODE, true) }
    }

    /// The newest committed or own version of each row, in key order, at any isolation level.
    pub fn newest<T, F: FnMut(Row) -> T>(&self, keys: Keys, read: F) -> Newest<'_, F> {
        backend::refuse_parallel_mode();
        // SAFETY: the snapshot is registered until the scan is dropped.
        let (snapshot, scan) = unsafe {
            let snapshot = pg_sys::RegisterSnapshot(pg_sys::GetLatestSnapshot());
            (snapshot, self.scan(keys, snapshot))
        };
        Newest {
            scan,
            _snapshot: Registered(snapshot),
            scratch: Scratch::new(),
            read,
        }
    }

    /// # Safety
    /// `snapshot` outlives the scan.
    pub(super) unsafe fn scan(&self, keys: Keys, snapshot: pg_sys::Snapshot) -> Scan<'_> {
        let equal = |column, key| (column, pg_sys::BTEqualStrategyNumber, pg_sys::F_TEXTEQ, key);
        let bounds: &[_] = match keys {
            Keys::All => &[],
            Keys::One(key) => &[equal(1, key)],
            Keys::Pair(first, second) => &[equal(1, first), equal(2, second)],
            Keys::Between(from, below) => &[
                (
                    1,
                    pg_sys::BTGreaterEqualStrategyNumber,
                    pg_sys::F_TEXT_GE,
                    from,
                ),
                (1, pg_sys::BTLessStrategyNumber, pg_sys::F_TEXT_LT, below),
            ],
        };
        let mut conditions = [pg_sys::ScanKeyData::default(); 2];
        // SAFETY: the key's columns are text in the "C" collation, which scan keys default to. The
        // index scan copies the conditions, whose arguments are in the caller's memory context.
        unsafe {
            for (condition, &(column, strategy, function, key)) in conditions.iter_mut().zip(bounds)
            {
                pg_sys::ScanKeyInit(
                    condition,
                    column,
                    strategy as u16,
                    function.into(),
                    key.datum(),
                );
            }
            let index = pg_sys::RelationGetPrimaryKeyIndex(
                self.relation,
                #[cfg(feature = "pg18")]
                false,
            );
            let count = bounds.len() as i32;
            let scan = pg_sys::systable_beginscan(
                self.relation,
                index,
                true,
                snapshot,
                count,
                conditions.as_mut_ptr(),
            );
            Scan { scan, table: self }
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the relation is open, and scans borrow it, so none is left.
            unsafe { pg_sys::table_close(self.relation, self.unlock) }
        }
    }
}

pub(super) struct Scan<'a> {
    scan: pg_sys::SysScanDesc,
    table: &'a Table,
}

impl Scan<'_> {
    /// The next tuple. Its page stays pinned until the one after.
    pub(super) fn next_tuple(&mut self) -> Option<(&pg_sys::HeapTupleData, Row<'_>)> {
        // SAFETY: the scan is open, and the result borrows it.
        unsafe {
            let tuple = ptr::NonNull::new(pg_sys::systable_getnext(self.scan))?;
            let row = Row::new(tuple.as_ptr(), (*self.table.relation).rd_att);
            Some((tuple.as_ref(), row))
        }
    }
}

impl Drop for Scan<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the scan is open.
            unsafe { pg_sys::systable_endscan(self.scan) }
        }
    }
}

struct Registered(pg_sys::Snapshot);

impl Drop for Registered {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: the snapshot is registered, and its scan has ended.
            unsafe { pg_sys::UnregisterSnapshot(self.0) }
        }
    }
}

/// The rows of [`Table::newest`]. What `read` allocates in PostgreSQL is freed after each.
pub struct Newest<'a, F> {
    scan: Scan<'a>,
    _snapshot: Registered,
    scratch: Scratch,
    read: F,
}

impl<T, F: FnMut(Row) -> T> Iterator for Newest<'_, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        backend::check_for_interrupts();
        let (_, row) = self.scan.next_tuple()?;
        // SAFETY: the result cannot borrow from the row, and the scan does not move meanwhile.
        Some(unsafe { self.scratch.run(|| (self.read)(row)) })
    }
}
