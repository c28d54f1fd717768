//! Acting for the role that set up a source or an attachment.

use std::ffi::CStr;

use pgrx::pg_sys::panic::CaughtError;
use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::{PgSqlErrorCode, PgTryBuilder};
use serialno_core::{Error, ErrorKind, Result};

use super::call::{Argument, Call};
use super::datum::{Typed, c_string};
use super::relation::owned;
use super::spi;

pub fn current() -> Oid {
    // SAFETY: reads the backend's state.
    unsafe { pg_sys::GetUserId() }
}

/// Whether `member` has the privileges of `role`.
pub fn includes(member: Oid, role: Oid) -> bool {
    // SAFETY: a catalog look-up.
    unsafe { pg_sys::has_privs_of_role(member, role) }
}

/// None if the role has been dropped.
pub fn name(role: Oid) -> Option<String> {
    // SAFETY: the result is null or a C string in the database's encoding.
    unsafe {
        let name = pg_sys::GetUserNameFromId(role, true);
        (!name.is_null()).then(|| owned(name))
    }
}

pub fn find(name: &str) -> Option<Oid> {
    // SAFETY: a catalog look-up by a NUL-terminated name.
    let role = unsafe { pg_sys::get_role_oid(c_string(name).as_ptr(), true) };
    (role != Oid::INVALID).then_some(role)
}

/// Runs `body` as `role` in a restricted operation, under the settings that conditions are stored
/// for. Row security raises an error where it would hide a row.
pub fn read_as<T>(role: Oid, body: impl FnOnce() -> T) -> T {
    spi::as_role(role, || {
        switch_to(role);
        spi::set_for_now(c"row_security", c"off");
        spi::set_for_now(c"standard_conforming_strings", c"on");
        body()
    })
}

/// Runs `body` as `role`, whose triggers it may fire. They must not resolve names by the caller's
/// path, where the caller could put a table or function of their own.
pub fn write_as<T>(role: Oid, search_path: &str, body: impl FnOnce() -> T) -> T {
    let (caller, context) = switch_to(role);
    let result = with_setting(c"search_path", &c_string(search_path), body);
    // SAFETY: puts back what was there, as an abort does after an error.
    unsafe { pg_sys::SetUserIdAndSecContext(caller, context) };
    result
}

pub(super) fn with_setting<T>(name: &CStr, value: &CStr, body: impl FnOnce() -> T) -> T {
    // SAFETY: the level is left below, or by the abort after an error.
    let level = unsafe { pg_sys::NewGUCNestLevel() };
    spi::set_for_now(name, value);
    let result = body();
    // SAFETY: as above.
    unsafe { pg_sys::AtEOXact_GUC(false, level) };
    result
}

/// Becomes `role`, which sees all rows of its own tables even where they force row security, as in
/// the check of a foreign key. Returns the role and the flags from before.
fn switch_to(role: Oid) -> (Oid, i32) {
    let flags = pg_sys::SECURITY_LOCAL_USERID_CHANGE | pg_sys::SECURITY_NOFORCE_RLS;
    let (mut caller, mut context) = (Oid::INVALID, 0);
    // SAFETY: both callers put the old values back.
    unsafe {
        pg_sys::GetUserIdAndSecContext(&mut caller, &mut context);
        pg_sys::SetUserIdAndSecContext(role, context | flags.cast_signed());
    }
    (caller, context)
}

/// Rewords PostgreSQL's complaint about rights or about a user's SQL, which names no series.
///
/// Nothing is rolled back here, so the caller must go on to raise the error.
pub fn explaining<T>(
    what: impl Fn() -> String,
    hint: &str,
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    use std::panic::AssertUnwindSafe;
    let what = AssertUnwindSafe(what);
    let reword = |caught: CaughtError| {
        let CaughtError::PostgresError(report) = &caught else {
            caught.rethrow()
        };
        // The low twelve bits are the class: syntax or access, data, or not supported.
        let class = |code: PgSqlErrorCode| code as i32 & 0xfff;
        let kind = match report.sql_error_code() {
            PgSqlErrorCode::ERRCODE_INSUFFICIENT_PRIVILEGE => ErrorKind::Denied,
            code if [
                PgSqlErrorCode::ERRCODE_SYNTAX_ERROR,
                PgSqlErrorCode::ERRCODE_DATA_EXCEPTION,
                PgSqlErrorCode::ERRCODE_FEATURE_NOT_SUPPORTED,
            ]
            .map(class)
            .contains(&class(code)) =>
            {
                ErrorKind::Invalid
            }
            _ => caught.rethrow(),
        };
        Err(Error::new(
            kind,
            format!("{}: {}", (*what)(), report.message()),
            hint,
        ))
    };
    PgTryBuilder::new(AssertUnwindSafe(body))
        .catch_others(reword)
        .execute()
}

/// A `cstring`, as a type's input function takes and its output function returns.
pub struct Spelling(pub String);

impl Argument<'_> for Spelling {
    unsafe fn fetch(call: &mut Call<'_>, name: &str) -> Result<Self> {
        let text = call.next_datum().ok_or_else(|| call.null(name))?;
        // SAFETY: the argument is a C string in the database's encoding.
        Ok(Self(unsafe { owned(text.cast_mut_ptr()) }))
    }
}

impl Typed for Spelling {
    const TYPE: Oid = pg_sys::CSTRINGOID;

    fn datum(&self) -> Datum {
        // SAFETY: the string is NUL-terminated, and is copied.
        unsafe { pg_sys::pstrdup(c_string(&self.0).as_ptr()) }.into()
    }
}
