//! What a client library needs in order to run inside a backend.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::{io, ptr, thread};

use pgrx::pg_sys;
use serialno_core::Result;

/// Whether the current role may choose hosts for the server to connect to: only a superuser may.
pub fn may_reach_out() -> bool {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::superuser() }
}

/// Whether a cancel or termination is pending that `CHECK_FOR_INTERRUPTS` would act on.
pub fn must_stop() -> bool {
    // SAFETY: plain integers of this process, read as volatile because signal handlers set them.
    unsafe {
        let held = pg_sys::InterruptHoldoffCount != 0 || pg_sys::CritSectionCount != 0;
        let dying = (&raw const pg_sys::ProcDiePending).read_volatile() != 0;
        let cancelled = (&raw const pg_sys::QueryCancelPending).read_volatile() != 0;
        !held && (dying || (cancelled && pg_sys::QueryCancelHoldoffCount == 0))
    }
}

/// Starts a thread that takes no signals, since PostgreSQL's handlers must run on the backend's
/// own. `work` must not call PostgreSQL.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read. A thread inherits its creator's mask, so it
    // has no moment in which a signal could reach it.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let spawned = thread::Builder::new().spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        spawned.map(drop)
    }
}

/// Keeps `n` file descriptors out of PostgreSQL's hands, which would otherwise use up nearly all
/// in a backend that opens many tables.
pub fn reserve_descriptors(n: usize) {
    for _ in 0..n {
        // SAFETY: it has no preconditions in a backend.
        unsafe { pg_sys::ReserveExternalFD() };
    }
}

/// Runs `work` for a statement whose text holds a secret. The text is kept out of every message
/// and log line from here on, and `pg_stat_activity` shows `instead`.
pub fn with_statement_hidden(instead: &CStr, work: impl FnOnce() -> Result<()>) -> Result<()> {
    // SAFETY: PostgreSQL allows both to be null, and the activity text is copied. Context lines
    // quote statements and parameters. An error must be raised, and whoever catches it restores them.
    unsafe {
        pg_sys::pgstat_report_activity(pg_sys::BackendState::STATE_RUNNING, instead.as_ptr());
        pg_sys::debug_query_string = ptr::null();
        let context = ptr::replace(&raw mut pg_sys::error_context_stack, ptr::null_mut());
        work()?;
        pg_sys::error_context_stack = context;
        Ok(())
    }
}
