//! Errors and notices, in the database's encoding.

use std::any::Any;
use std::ffi::{c_char, c_int};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use pgrx::pg_sys;
use pgrx::pg_sys::panic::CaughtError;
use serialno_core::{Error, Result};

use super::datum::c_string;
use super::witness::{self, Whole};

/// A message may quote a user's text, of any length.
const MAX_MESSAGE_BYTES: usize = 16 << 10;

// pgrx's own reporting assumes a UTF-8 database, and raises by unwinding, which is slow.
unsafe extern "C-unwind" {
    fn errstart(level: c_int, domain: *const c_char) -> bool;
    fn errcode(code: c_int) -> c_int;
    fn errmsg(format: *const c_char, ...) -> c_int;
    fn errhint(format: *const c_char, ...) -> c_int;
    fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
}

/// A message in PostgreSQL's memory. It has no destructor, so an error may jump over it.
#[derive(Clone, Copy)]
struct Report {
    code: c_int,
    message: *const c_char,
    hint: *const c_char,
}

impl Report {
    #[cold]
    fn new(sqlstate: &str, message: &str, hint: &str) -> Self {
        // SAFETY: the string is NUL-terminated.
        let copy = |text| unsafe { pg_sys::pstrdup(c_string(text).as_ptr()) };
        let six_bits = |code, digit: u8| code << 6 | c_int::from(digit - b'0');
        Self {
            code: sqlstate.bytes().rev().fold(0, six_bits),
            message: copy(&message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]),
            hint: copy(hint),
        }
    }

    /// # Safety
    /// This may jump to PostgreSQL's error handler: no frame on the way has a destructor.
    unsafe fn send(self, level: u32) {
        // SAFETY: the calls of the `ereport` macro, in its order.
        unsafe {
            if errstart(level.cast_signed(), ptr::null()) {
                errcode(self.code);
                errmsg(c"%s".as_ptr(), self.message);
                errhint(c"%s".as_ptr(), self.hint);
                errfinish(c"serialno".as_ptr(), 0, ptr::null());
            }
        }
    }
}

pub fn notice(message: &str, hint: &str) {
    let report = Report::new("00000", message, hint);
    // SAFETY: the boundary catches a jump, and the closure has nothing to drop.
    unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| report.send(pg_sys::NOTICE)) }
}

enum Failure {
    Own(Report),
    PassedOn(Whole),
}

/// Runs Rust code for PostgreSQL, and raises its error or panic as a PostgreSQL error.
///
/// # Safety
/// The caller was called by PostgreSQL and holds nothing that has a destructor.
#[inline]
pub(super) unsafe fn entry_point<T: Copy>(body: impl FnOnce() -> Result<T>) -> T {
    let run = || {
        let (outcome, seen) = witness::watching(|| panic::catch_unwind(AssertUnwindSafe(body)));
        match outcome {
            Ok(result) => {
                seen.into_iter().for_each(Whole::free);
                result.map_err(|error| own(&error))
            }
            Err(panic) => Err(behind(panic, seen)),
        }
    };
    // SAFETY: by the time of a jump, all that `body` owned has been dropped.
    unsafe {
        pg_sys::panic::pgrx_extern_c_guard(run).unwrap_or_else(|failure| {
            match failure {
                Failure::Own(report) => report.send(pg_sys::PGERROR),
                Failure::PassedOn(error) => error.raise(),
            }
            unreachable!("an error does not return")
        })
    }
}

#[cold]
fn own(error: &Error) -> Failure {
    Failure::Own(Report::new(
        error.kind.sqlstate(),
        &error.message,
        &error.hint,
    ))
}

/// The error that `panic` carries. One that carries none goes on to pgrx.
#[cold]
fn behind(panic: Box<dyn Any + Send>, seen: Option<Whole>) -> Failure {
    if let Some(error) = panic.downcast_ref() {
        return own(error);
    }
    match (panic.downcast_ref(), seen) {
        (Some(CaughtError::PostgresError(report)), Some(whole))
            if whole.has_message(report.message()) =>
        {
            Failure::PassedOn(whole)
        }
        _ => panic::resume_unwind(panic),
    }
}

/// Replaces pgrx's panic hook, which under `RUST_BACKTRACE` adds a backtrace to every error.
pub(super) fn omit_backtraces() {
    panic::set_hook(Box::new(|_| {}));
}
