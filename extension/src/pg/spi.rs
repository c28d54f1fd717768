//! Running SQL, on the newest committed rows at any isolation level.

use std::ffi::{CStr, c_char};
use std::ptr;

use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::Result;

use super::catalog;
use super::datum::{Row, ToSql, c_string};
use super::lock::LockMode;
use super::table::Table;

/// Runs one statement as the current role and reads each row of its result.
pub fn query<T>(sql: &str, arguments: &[&dyn ToSql], mut read: impl FnMut(Row) -> T) -> Vec<T> {
    let mut types: Vec<Oid> = arguments.iter().map(|value| value.sql_type()).collect();
    // SAFETY: there is a type, a value and a null flag for each argument, and the rows are read
    // before `SPI_finish` frees them.
    unsafe {
        pg_sys::SPI_connect();
        let (mut values, nulls): (Vec<Datum>, Vec<c_char>) = arguments
            .iter()
            .map(|value| match value.to_datum() {
                Some(datum) => (datum, b' ' as c_char),
                None => (Datum::null(), b'n' as c_char),
            })
            .unzip();
        let plan = pg_sys::SPI_prepare(
            c_string(sql).as_ptr(),
            types.len() as i32,
            types.as_mut_ptr(),
        );
        let snapshot = pg_sys::GetLatestSnapshot();
        let status = pg_sys::SPI_execute_snapshot(
            plan,
            values.as_mut_ptr(),
            nulls.as_ptr(),
            snapshot,
            ptr::null_mut(),
            false,
            true,
            0,
        );
        assert!(status >= 0, "SPI gave status {status}");
        let rows = match pg_sys::SPI_tuptable.as_ref() {
            Some(table) => (0..table.numvals as usize)
                .map(|index| read(Row::new(*table.vals.add(index), table.tupdesc)))
                .collect(),
            None => Vec::new(),
        };
        pg_sys::SPI_finish();
        rows
    }
}

/// As [`query`], with the rights of the role that owns the extension's tables.
pub fn query_as_owner<T>(
    sql: &str,
    arguments: &[&dyn ToSql],
    read: impl FnMut(Row) -> T,
) -> Result<Vec<T>> {
    let owner = Table::open(catalog::get()?.series, LockMode::Read).owner();
    Ok(as_role(owner, || query(sql, arguments, read)))
}

pub fn execute_as_owner(sql: &str, arguments: &[&dyn ToSql]) -> Result<()> {
    query_as_owner(sql, arguments, |_| ()).map(drop)
}

/// Runs `body` as `role`, as a restricted operation that the caller's `search_path` cannot reach.
pub fn as_role<T>(role: Oid, body: impl FnOnce() -> T) -> T {
    let restricted = pg_sys::SECURITY_LOCAL_USERID_CHANGE | pg_sys::SECURITY_RESTRICTED_OPERATION;
    let (mut caller, mut context) = (Oid::INVALID, 0);
    // SAFETY: the role and the settings are put back below, or by the abort after an error.
    unsafe {
        pg_sys::GetUserIdAndSecContext(&mut caller, &mut context);
        pg_sys::SetUserIdAndSecContext(role, context | restricted.cast_signed());
        let level = pg_sys::NewGUCNestLevel();
        set_for_now(c"search_path", c"pg_catalog, pg_temp");
        let result = body();
        pg_sys::AtEOXact_GUC(false, level);
        pg_sys::SetUserIdAndSecContext(caller, context);
        result
    }
}

/// Changes a setting until the enclosing [`as_role`] returns.
pub fn set_for_now(name: &CStr, value: &CStr) {
    // SAFETY: both strings are NUL-terminated, and are copied.
    unsafe {
        pg_sys::set_config_option(
            name.as_ptr(),
            value.as_ptr(),
            pg_sys::GucContext::PGC_USERSET,
            pg_sys::GucSource::PGC_S_SESSION,
            pg_sys::GucAction::GUC_ACTION_SAVE,
            true,
            0,
            false,
        );
    }
}
