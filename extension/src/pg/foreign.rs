//! Who may name other hosts, and keeping their passwords out of the log.

use std::ffi::CStr;
use std::ptr;

use pgrx::pg_sys;
use serialno_core::Result;

/// Whether the current role may choose hosts for the server to connect to: only a superuser may.
pub fn may_reach_out() -> bool {
    // SAFETY: a catalog look-up, inside a transaction.
    unsafe { pg_sys::superuser() }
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
