//! Names on their way between the catalog and SQL.

use std::ffi::{CStr, c_char};

use pgrx::pg_sys;

use crate::pg::datum::{c_string, decode};

/// # Safety
/// `text` is a C string in the database's encoding.
pub(in crate::pg) unsafe fn owned(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    unsafe { decode(CStr::from_ptr(text).to_bytes()) }.into_owned()
}

/// `name` as SQL spells an identifier.
pub fn quoted(name: &str) -> String {
    // SAFETY: the result is a C string, which is copied while its input is alive.
    unsafe { owned(pg_sys::quote_identifier(c_string(name).as_ptr())) }
}
