//! The state of this backend and its transaction.

use pgrx::pg_sys;

pub use pg_sys::{CommandId, SubTransactionId};

/// The id that a transaction has while no savepoint or exception block is open.
pub const TOP_LEVEL: SubTransactionId = 1;

pub fn database() -> pg_sys::Oid {
    // SAFETY: set once, when the process connects.
    unsafe { pg_sys::MyDatabaseId }
}

/// The transaction that last wrote this database's row in `pg_database`.
pub fn database_version() -> u32 {
    database_row().0.into_inner()
}

pub fn database_owner() -> pg_sys::Oid {
    database_row().1
}

fn database_row() -> (pg_sys::TransactionId, pg_sys::Oid) {
    let cache = pg_sys::SysCacheIdentifier::DATABASEOID.cast_signed();
    // SAFETY: a look-up inside a transaction. The row is held while it is read.
    unsafe {
        let row = pg_sys::SearchSysCache1(cache, database().into());
        assert!(!row.is_null(), "a database in use has a row");
        let writer = (*(*row).t_data).t_choice.t_heap.t_xmin;
        let owner = (*pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_database>(row)).datdba;
        pg_sys::ReleaseSysCache(row);
        (writer, owner)
    }
}

/// The id of this transaction, which gets one if it has none.
pub fn transaction() -> u32 {
    // SAFETY: any transaction that may write can be given an id.
    unsafe { pg_sys::GetTopTransactionId() }.into_inner()
}

/// True in a read-only transaction, and always on a standby.
#[inline]
pub fn is_read_only() -> bool {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::XactReadOnly }
}

/// Raises an error during a parallel query, which cannot write.
pub fn refuse_parallel_mode() {
    // SAFETY: the name is NUL-terminated.
    unsafe { pg_sys::PreventCommandIfParallelMode(c"serialno".as_ptr()) }
}

pub fn subtransaction() -> SubTransactionId {
    // SAFETY: reads the transaction's state.
    unsafe { pg_sys::GetCurrentSubTransactionId() }
}

/// Whether a client's own statement is running. False may also mean that it runs in a named portal.
pub fn is_in_statement() -> bool {
    // SAFETY: the active portal is null or alive, and has a name. A commit within it takes away its
    // resource owner.
    unsafe { pg_sys::ActivePortal.as_ref() }
        // SAFETY: as above.
        .is_some_and(|portal| !portal.resowner.is_null() && unsafe { *portal.name } == 0)
}

/// Makes this transaction's writes so far visible to its next read.
pub fn show_own_writes() {
    // SAFETY: any volatile function may end the current command.
    unsafe { pg_sys::CommandCounterIncrement() }
}

/// A command to write under: it sees all earlier writes, and later statements will see its own.
pub fn next_command() -> CommandId {
    show_own_writes();
    // SAFETY: marks the command as used, in the transaction's state.
    unsafe { pg_sys::GetCurrentCommandId(true) }
}

/// Raises a pending cancel, timeout or termination.
#[inline]
pub fn check_for_interrupts() {
    pgrx::check_for_interrupts!();
}

/// A memory context for a loop, emptied after each turn.
pub(super) struct Scratch(pg_sys::MemoryContext);

impl Scratch {
    pub fn new() -> Self {
        // SAFETY: the name is static. After an error, the context goes with its parent.
        Self(unsafe {
            pg_sys::AllocSetContextCreateInternal(
                pg_sys::CurrentMemoryContext,
                c"serialno".as_ptr(),
                pg_sys::ALLOCSET_DEFAULT_MINSIZE as usize,
                pg_sys::ALLOCSET_DEFAULT_INITSIZE as usize,
                pg_sys::ALLOCSET_DEFAULT_MAXSIZE as usize,
            )
        })
    }

    /// # Safety
    /// Nothing that `turn` allocates in the current memory context is used after it returns.
    pub unsafe fn run<T>(&self, turn: impl FnOnce() -> T) -> T {
        // SAFETY: the context is alive. An abort restores the current context by itself.
        unsafe {
            let before = pg_sys::MemoryContextSwitchTo(self.0);
            let result = turn();
            pg_sys::MemoryContextSwitchTo(before);
            pg_sys::MemoryContextReset(self.0);
            result
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: `run` has switched back, so the context is not in use.
            unsafe { pg_sys::MemoryContextDelete(self.0) }
        }
    }
}
