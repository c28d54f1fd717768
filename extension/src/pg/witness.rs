//! Keeps PostgreSQL's errors whole while they pass through Rust.
//!
//! pgrx turns an error into a panic that lacks its context, table and constraint, and any SQLSTATE
//! that pgrx does not know. A context callback sees the error first, and copies it. The copy has
//! the context from below, and gets that from above when it is raised again.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{self, ErrorContextCallback, ErrorData, MemoryContext};

use super::memory;

// They run while an error is being raised, where a guard has no place.
unsafe extern "C-unwind" {
    fn geterrcode() -> c_int;
    fn CopyErrorData() -> *mut ErrorData;
    fn FreeErrorData(error: *mut ErrorData);
    fn ThrowErrorData(error: *mut ErrorData);
}

/// An error in PostgreSQL's memory. It has no destructor, so that it can be raised.
#[derive(Clone, Copy)]
pub struct Whole(*mut ErrorData);

struct Witness {
    memory: MemoryContext,
    last: Cell<Option<Whole>>,
}

/// Runs `body`, which must not unwind. Also gives the last error raised within it, caught or not.
#[inline]
pub fn watching<T>(body: impl FnOnce() -> T) -> (T, Option<Whole>) {
    // SAFETY: the callback leaves the stack before its frame ends. One that hides its statement
    // empties the stack before an error, and so it stays.
    unsafe {
        let witness = Witness {
            memory: pg_sys::CurrentMemoryContext,
            last: Cell::new(None),
        };
        let previous = pg_sys::error_context_stack;
        let mut callback = ErrorContextCallback {
            previous,
            callback: Some(copy_error),
            arg: ptr::from_ref(&witness).cast_mut().cast(),
        };
        pg_sys::error_context_stack = &raw mut callback;
        let result = body();
        if !pg_sys::error_context_stack.is_null() {
            pg_sys::error_context_stack = previous;
        }
        (result, witness.last.get())
    }
}

unsafe extern "C-unwind" fn copy_error(witness: *mut c_void) {
    // SAFETY: the argument is the witness of a frame that is still running, and so is its memory
    // context. Nothing may be allocated in a critical section, where an error is a crash anyway.
    unsafe {
        let witness = &*witness.cast::<Witness>();
        if pg_sys::CritSectionCount != 0 {
            return;
        }
        // This copy needs memory, and so does the one that pgrx makes.
        if geterrcode() == PgSqlErrorCode::ERRCODE_OUT_OF_MEMORY as c_int {
            memory::free_reserve();
        }
        let before = ptr::replace(&raw mut pg_sys::CurrentMemoryContext, witness.memory);
        let copy = Whole(CopyErrorData());
        pg_sys::CurrentMemoryContext = before;
        let unneeded = match (*copy.0).elevel == pg_sys::PGERROR.cast_signed() {
            true => witness.last.replace(Some(copy)),
            false => Some(copy),
        };
        unneeded.into_iter().for_each(Whole::free);
    }
}

impl Whole {
    pub fn has_message(self, message: &str) -> bool {
        // SAFETY: the copy is alive, and its message is null or a C string.
        unsafe {
            let own = (*self.0).message;
            !own.is_null() && CStr::from_ptr(own).to_string_lossy() == message
        }
    }

    pub fn free(self) {
        // SAFETY: each copy is freed or raised, once.
        unsafe { FreeErrorData(self.0) }
    }

    /// # Safety
    /// This jumps to PostgreSQL's error handler: no frame on the way has a destructor.
    pub unsafe fn raise(self) {
        // SAFETY: the copy is alive, and goes with its memory context.
        unsafe { ThrowErrorData(self.0) }
    }
}
