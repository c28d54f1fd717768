//! The state of this backend and its transaction.

use std::ffi::CStr;
use std::time::SystemTime;

use pgrx::pg_sys;

pub use pg_sys::{CommandId, SubTransactionId};

/// The id that a transaction has while no savepoint or exception block is open.
pub const TOP_LEVEL: SubTransactionId = 1;

pub fn database() -> pg_sys::Oid {
    // SAFETY: set once, when the process connects.
    unsafe { pg_sys::MyDatabaseId }
}

/// Tells this database from an earlier one with the same OID, which `CREATE DATABASE` can be given.
pub fn database_created() -> SystemTime {
    // SAFETY: the path is set when the process connects. It is relative to the working directory.
    let directory = unsafe { CStr::from_ptr(pg_sys::DatabasePath) }.to_string_lossy();
    let created =
        std::fs::metadata(format!("{directory}/PG_VERSION")).and_then(|file| file.modified());
    created.expect("every database has a PG_VERSION file")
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
