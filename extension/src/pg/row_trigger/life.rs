//! The time that a statement spends on one row, from its first BEFORE trigger until it moves on.
//!
//! No trigger fires for a row that is dropped. But the executor calls BEFORE triggers and the WHEN
//! of AFTER triggers in one memory context, which it empties before each row.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use pgrx::pg_sys::{self, MemoryContext, MemoryContextCallback, SubTransactionId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RowLife {
    memory: MemoryContext,
    serial: u64,
}

thread_local! {
    /// One for each nested statement.
    static LIVE: RefCell<Vec<(RowLife, SubTransactionId)>> = const { RefCell::new(Vec::new()) };
    static SERIAL: Cell<u64> = const { Cell::new(0) };
}

// None of them can fail, so they need none of the guard that `pg_sys` puts around every call.
unsafe extern "C" {
    fn palloc_extended(size: usize, flags: i32) -> *mut c_void;
    safe fn GetCurrentSubTransactionId() -> SubTransactionId;
    fn MemoryContextRegisterResetCallback(memory: MemoryContext, call: *mut MemoryContextCallback);
}

#[inline]
fn current_memory() -> MemoryContext {
    // SAFETY: only this thread writes the variable.
    unsafe { pg_sys::CurrentMemoryContext }
}

impl RowLife {
    /// That of the row whose BEFORE trigger is running.
    #[inline]
    pub(super) fn current() -> Self {
        extern "C-unwind" fn end(memory: *mut c_void) {
            LIVE.with_borrow_mut(|live| live.retain(|(row, _)| row.memory != memory.cast()));
        }
        let memory = current_memory();
        let known = LIVE.with_borrow(|live| live.iter().find(|it| it.0.memory == memory).copied());
        if let Some((row, _)) = known {
            return row;
        }
        // SAFETY: the callback lies in the context that calls it, and cannot fail. An allocation
        // that may give null raises no error, and `palloc` reports it if it does.
        unsafe {
            let size = size_of::<MemoryContextCallback>();
            let mut call = palloc_extended(size, pg_sys::MCXT_ALLOC_NO_OOM.cast_signed());
            if call.is_null() {
                call = pg_sys::palloc(size);
            }
            let call = call.cast::<MemoryContextCallback>();
            call.write(MemoryContextCallback {
                func: Some(end),
                arg: memory.cast(),
                next: std::ptr::null_mut(),
            });
            MemoryContextRegisterResetCallback(memory, call);
        }
        let serial = SERIAL.replace(SERIAL.get() + 1);
        let row = Self { memory, serial };
        LIVE.with_borrow_mut(|live| live.push((row, GetCurrentSubTransactionId())));
        row
    }

    #[inline]
    pub fn is_live(self) -> bool {
        LIVE.with_borrow(|live| live.iter().any(|(row, _)| *row == self))
    }

    /// Whether it is a row of the statement whose trigger or WHEN is running.
    #[inline]
    pub fn is_of_this_statement(self) -> bool {
        self.memory == current_memory()
    }

    /// Ends the rows of `first` and of every later subtransaction, whose memory may linger.
    pub fn end_from(first: SubTransactionId) {
        LIVE.with_borrow_mut(|live| live.retain(|&(_, begun_in)| begun_in < first));
    }
}
