//! Where the extension's tables are, and when cached definitions go stale.

use std::cell::Cell;
use std::ffi::CStr;

use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::{Error, Result};

/// The tables that are read without SQL. Each has a text primary key in its first column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Catalog {
    pub sequence: Oid,
    pub series: Oid,
    pub redis_offset: Oid,
    /// None until an earlier release has been updated.
    pub scope_setting: Option<Oid>,
}

thread_local! {
    static CATALOG: Cell<Option<Catalog>> = const { Cell::new(None) };
    static VERSION: Cell<u64> = const { Cell::new(0) };
    static SETTINGS_VERSION: Cell<u64> = const { Cell::new(0) };
}

pub fn get() -> Result<Catalog> {
    if let Some(catalog) = CATALOG.get() {
        return Ok(catalog);
    }
    let catalog = find().ok_or_else(|| {
        Error::invalid(
            "serialno is not installed in this database",
            "Run CREATE EXTENSION serialno.",
        )
    })?;
    CATALOG.set(Some(catalog));
    Ok(catalog)
}

fn find() -> Option<Catalog> {
    let valid = |oid| (oid != Oid::INVALID).then_some(oid);
    // SAFETY: catalog look-ups by NUL-terminated names, inside a transaction.
    unsafe {
        // While the extension exists the schema is its own, so the tables have the expected columns.
        valid(pg_sys::get_extension_oid(c"serialno".as_ptr(), true))?;
        let schema = valid(pg_sys::get_namespace_oid(c"serialno".as_ptr(), true))?;
        let table = |name: &CStr| valid(pg_sys::get_relname_relid(name.as_ptr(), schema));
        Some(Catalog {
            sequence: table(c"sequence")?,
            series: table(c"series")?,
            redis_offset: table(c"redis_offset")?,
            scope_setting: table(c"scope_setting"),
        })
    }
}

/// Changes whenever definitions may have. Anything read under an older version is stale.
#[inline]
pub fn version() -> u64 {
    VERSION.get()
}

/// As [`version`], and also whenever the settings of a scope may have changed.
#[inline]
pub fn settings_version() -> u64 {
    VERSION.get() + SETTINGS_VERSION.get()
}

/// Changes [`version`] in this backend now, and in all others when this transaction commits.
pub fn announce_change() -> Result<()> {
    announce(get()?.series);
    Ok(())
}

/// The same for [`settings_version`] alone, so that definitions stay cached.
pub fn announce_settings() -> Result<()> {
    get()?.scope_setting.into_iter().for_each(announce);
    Ok(())
}

fn announce(table: Oid) {
    // SAFETY: the table exists; the message is sent with the transaction, prepared or not.
    unsafe { pg_sys::CacheInvalidateRelcacheByRelid(table) };
    super::backend::show_own_writes();
}

/// Takes in what other transactions have announced.
pub fn refresh() {
    // SAFETY: allowed wherever a lock may be taken.
    unsafe { pg_sys::AcceptInvalidationMessages() }
}

/// Changes [`version`] in this backend alone.
pub fn forget() {
    CATALOG.set(None);
    VERSION.set(VERSION.get() + 1);
}

pub(super) fn watch() {
    extern "C-unwind" fn relation_changed(_: Datum, relation: Oid) {
        let ours = |catalog: Catalog| [Oid::INVALID, catalog.series].contains(&relation);
        if CATALOG.get().is_none_or(ours) {
            forget();
        } else if CATALOG
            .get()
            .is_some_and(|it| it.scope_setting == Some(relation))
        {
            SETTINGS_VERSION.set(SETTINGS_VERSION.get() + 1);
        }
    }
    // SAFETY: the callback cannot fail, and the library is never unloaded.
    unsafe { pg_sys::CacheRegisterRelcacheCallback(Some(relation_changed), Datum::null()) }
}
