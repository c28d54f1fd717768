//! What a client library needs in order to run inside a backend.

use std::mem::MaybeUninit;
use std::{io, ptr, thread};

use pgrx::pg_sys;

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
