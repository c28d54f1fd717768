//! A table, view or the like.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Oid};

use super::name::owned;

pub struct Relation {
    pub oid: Oid,
    /// With its schema, and quoted where SQL needs it.
    pub name: String,
    pub owner: Oid,
    /// An ordinary or partitioned table, as opposed to a view or the like.
    pub is_table: bool,
    pub is_temporary: bool,
    pub is_partitioned: bool,
    pub is_partition: bool,
}

impl Relation {
    /// None if it has been dropped.
    pub fn find(oid: Oid) -> Option<Self> {
        // SAFETY: the cache's entry is a row of `pg_class`, read before it is released.
        unsafe {
            let entry =
                pg_sys::SearchSysCache1(pg_sys::SysCacheIdentifier::RELOID as i32, oid.into());
            let row = &*pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_class>(entry.as_mut()?);
            let schema = pg_sys::get_namespace_name(row.relnamespace);
            let relation = Self {
                oid,
                name: owned(pg_sys::quote_qualified_identifier(
                    schema,
                    row.relname.data.as_ptr(),
                )),
                owner: row.relowner,
                is_table: [pg_sys::RELKIND_RELATION, pg_sys::RELKIND_PARTITIONED_TABLE]
                    .contains(&(row.relkind as u8)),
                is_temporary: row.relpersistence as u8 == pg_sys::RELPERSISTENCE_TEMP,
                is_partitioned: row.relkind as u8 == pg_sys::RELKIND_PARTITIONED_TABLE,
                is_partition: row.relispartition,
            };
            pg_sys::ReleaseSysCache(entry);
            Some(relation)
        }
    }

    /// Keeps the table's name and columns as they are until the transaction ends.
    pub fn lock_to_read(oid: Oid) {
        // SAFETY: any OID can be locked.
        unsafe { pg_sys::LockRelationOid(oid, pg_sys::AccessShareLock.cast_signed()) }
    }
}

/// The extension's table `name`. None if that came with a later version than the one installed.
pub fn own_table(name: &CStr) -> Option<Oid> {
    // SAFETY: catalog look-ups by NUL-terminated names.
    let table = unsafe {
        let schema = pg_sys::get_namespace_oid(c"serialno".as_ptr(), false);
        pg_sys::get_relname_relid(name.as_ptr(), schema)
    };
    (table != Oid::INVALID).then_some(table)
}
