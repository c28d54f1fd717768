//! Users' tables and their columns, as the catalog has them now.

use std::ffi::{CStr, c_char};

use pgrx::PgList;
use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::Value;

use super::any::Kind;
use super::datum::{Typed, c_string, decode};

pub struct Relation {
    pub oid: Oid,
    /// With its schema, and quoted where SQL needs it.
    pub name: String,
    pub owner: Oid,
    /// An ordinary or partitioned table, as opposed to a view or the like.
    pub is_table: bool,
    pub is_temporary: bool,
    is_partition: bool,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub number: i16,
    pub kind: Kind,
    /// The limit of a `varchar(n)` or a `char(n)`.
    pub max_chars: Option<usize>,
    pub not_null: bool,
    pub generated: bool,
    pub identity: bool,
    sql_type: Oid,
    modifier: i32,
    collation: Oid,
}

/// # Safety
/// `text` is a C string in the database's encoding.
pub(super) unsafe fn owned(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    unsafe { decode(CStr::from_ptr(text).to_bytes()) }.into_owned()
}

/// `name` as SQL spells an identifier.
pub fn quoted(name: &str) -> String {
    // SAFETY: the result is a C string, which is copied while its input is alive.
    unsafe { owned(pg_sys::quote_identifier(c_string(name).as_ptr())) }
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

    /// Also keeps others from writing rows, as creating a trigger does.
    pub fn lock_out_writers(oid: Oid) {
        // SAFETY: any OID can be locked.
        unsafe { pg_sys::LockRelationOid(oid, pg_sys::ShareRowExclusiveLock.cast_signed()) }
    }

    /// The table itself, and then those that it is a partition of.
    pub fn lineage(&self) -> Vec<Oid> {
        unsafe extern "C-unwind" {
            fn get_partition_ancestors(relation: Oid) -> *mut pg_sys::List;
        }
        let mut lineage = vec![self.oid];
        if self.is_partition {
            // SAFETY: the boundary catches a jump, and the result is a list of OIDs.
            unsafe {
                let list = pg_sys::ffi::pg_guard_ffi_boundary(|| get_partition_ancestors(self.oid));
                lineage.extend(PgList::<()>::from_pg(list).iter_oid());
            }
        }
        lineage
    }

    /// The column of exactly this name. System columns do not count.
    pub fn column(&self, name: &str) -> Option<Column> {
        // SAFETY: the cache's entry is a row of `pg_attribute`, copied before it is released.
        unsafe {
            let entry = pg_sys::SearchSysCacheAttName(self.oid, c_string(name).as_ptr());
            let row =
                *pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_attribute>(entry.as_mut()?);
            pg_sys::ReleaseSysCache(entry);
            let mut limit = row.atttypmod;
            let kind = Kind::of(pg_sys::getBaseTypeAndTypmod(row.atttypid, &mut limit));
            // The modifier of these types counts a header of four bytes too.
            let max_chars = usize::try_from(limit - 4).ok();
            (row.attnum > 0).then(|| Column {
                name: name.to_owned(),
                number: row.attnum,
                kind,
                max_chars: max_chars.filter(|_| matches!(kind, Kind::Text | Kind::Padded)),
                not_null: row.attnotnull,
                generated: row.attgenerated != 0,
                identity: row.attidentity != 0,
                sql_type: row.atttypid,
                modifier: row.atttypmod,
                collation: row.attcollation,
            })
        }
    }

    /// The present name of a column.
    pub fn column_name(&self, number: i16) -> String {
        // SAFETY: a catalog look-up, which raises an error where there is no such column.
        unsafe { owned(pg_sys::get_attname(self.oid, number, false)) }
    }
}

impl Column {
    /// Whether `first` sorts before `second` in this text column's collation.
    pub fn sorts_before(&self, first: &str, second: &str) -> bool {
        let (first, second) = (c_string(first), c_string(second));
        let len = |text: &CStr| text.count_bytes() as i32;
        // SAFETY: both strings are in the database's encoding, with their lengths.
        unsafe {
            pg_sys::varstr_cmp(
                first.as_ptr(),
                len(&first),
                second.as_ptr(),
                len(&second),
                self.collation,
            ) < 0
        }
    }

    /// `value` in the column's type. The caller has checked it against `max_chars`.
    #[inline]
    pub(super) fn datum(&self, value: Value) -> Datum {
        match (value, self.sql_type) {
            (Value::Text(text), pg_sys::TEXTOID | pg_sys::VARCHAROID) => text.datum(),
            (Value::Integer(number), pg_sys::INT8OID) => number.datum(),
            (Value::Integer(number), pg_sys::INT4OID) if i32::try_from(number).is_ok() => {
                number.datum()
            }
            (Value::Text(text), _) => self.input(text),
            (Value::Integer(number), _) => self.input(itoa::Buffer::new().format(number)),
        }
    }

    /// The input function also pads, and checks ranges and a domain's constraints.
    fn input(&self, text: &str) -> Datum {
        let (mut function, mut parameter) = (Oid::INVALID, Oid::INVALID);
        // SAFETY: the function is the type's own, and gets a C string that it does not keep.
        unsafe {
            pg_sys::getTypeInputInfo(self.sql_type, &mut function, &mut parameter);
            pg_sys::OidInputFunctionCall(
                function,
                c_string(text).as_ptr().cast_mut(),
                parameter,
                self.modifier,
            )
        }
    }
}
