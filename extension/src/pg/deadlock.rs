//! Making this transaction the one that loses a deadlock.
//!
//! A waiter looks for a deadlock once, after `deadlock_timeout`, and fails if it finds one. A
//! transaction that looks as soon as it waits, and again and again, finds each before the others do.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;

use pgrx::pg_sys;

use super::backend::{self, SubTransactionId};

/// Well within the others' `deadlock_timeout`, which is a second by default.
const INTERVAL_MS: c_int = 50;

/// Any id past PostgreSQL's own asks for a free one.
const ANY_TIMEOUT: c_int = 1_000;

// All but the first are called from a signal handler or cannot fail, so they have no guard.
unsafe extern "C-unwind" {
    fn RegisterTimeout(id: c_int, handler: extern "C-unwind" fn()) -> c_int;
    fn enable_timeout_after(id: c_int, milliseconds: c_int);
    fn disable_timeout(id: c_int, keep_indicator: bool);
    fn CheckDeadLockAlert();
}

static TIMEOUT: OnceLock<c_int> = OnceLock::new();

thread_local! {
    /// The subtransaction that called [`give_way`].
    static SINCE: Cell<Option<SubTransactionId>> = const { Cell::new(None) };
}

/// Holds until the transaction ends, or is rolled back to before this call.
pub fn give_way() {
    SINCE.set(SINCE.get().or(Some(backend::subtransaction())));
    // SAFETY: the library is never unloaded, and too many timeouts end the process. The setting's
    // strings are NUL-terminated, and are copied.
    unsafe {
        TIMEOUT.get_or_init(|| RegisterTimeout(ANY_TIMEOUT, look_again));
        pg_sys::set_config_option(
            c"deadlock_timeout".as_ptr(),
            c"1ms".as_ptr(),
            pg_sys::GucContext::PGC_SUSET,
            pg_sys::GucSource::PGC_S_SESSION,
            pg_sys::GucAction::GUC_ACTION_LOCAL,
            true,
            0,
            false,
        );
    }
    start_timer();
}

/// Call this as each statement starts: an error that a savepoint survives stops all timers.
#[inline]
pub fn resume() {
    if SINCE.get().is_some() {
        start_timer();
    }
}

/// Notes that `first` and every later subtransaction are over.
#[inline]
pub fn ended_from(first: SubTransactionId) {
    if SINCE.get().is_some_and(|since| since >= first)
        && let Some(&timeout) = TIMEOUT.get()
    {
        SINCE.set(None);
        // SAFETY: the timeout is registered.
        unsafe { disable_timeout(timeout, false) }
    }
}

fn start_timer() {
    if let Some(&timeout) = TIMEOUT.get() {
        // SAFETY: the timeout is registered, and one that is running starts over.
        unsafe { enable_timeout_after(timeout, INTERVAL_MS) }
    }
}

extern "C-unwind" fn look_again() {
    // SAFETY: it sets a flag, which a wait clears as it starts, and the latch.
    unsafe { CheckDeadLockAlert() };
    start_timer();
}
