//! Errors and notices, in the database's encoding.

use std::ffi::{c_char, c_int};
use std::ptr;

use pgrx::pg_sys;
use serialno_core::{Error, Result};

use super::datum::c_string;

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
            message: copy(message),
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

/// Runs Rust code for PostgreSQL, and raises its error or panic as a PostgreSQL error.
///
/// # Safety
/// The caller was called by PostgreSQL and holds nothing that has a destructor.
#[inline]
pub(super) unsafe fn entry_point<T: Copy>(body: impl FnOnce() -> Result<T>) -> T {
    let report = |error: Error| Report::new(error.kind.sqlstate(), &error.message, &error.hint);
    // SAFETY: by the time of a jump, all that `body` owned has been dropped.
    unsafe {
        pg_sys::panic::pgrx_extern_c_guard(|| body().map_err(report)).unwrap_or_else(|report| {
            report.send(pg_sys::PGERROR);
            unreachable!("an error does not return")
        })
    }
}
