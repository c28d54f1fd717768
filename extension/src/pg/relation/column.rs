//! A column of a user's table, and values in its type.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::{Value, plan};

use super::name::owned;
use super::table::Relation;
use crate::pg::any::{Any, Kind};
use crate::pg::datum::{FromSql, Typed, c_string};
use crate::pg::spi;
use crate::pg::time::Moment;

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

/// How a column's own comparison takes several spellings as one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    Citext,
    Collation(Oid),
}

impl Relation {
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
    /// Its type as SQL spells it.
    pub fn type_name(&self) -> String {
        // SAFETY: a catalog look-up, which gives a C string.
        unsafe {
            owned(pg_sys::format_type_with_typemod(
                self.sql_type,
                self.modifier,
            ))
        }
    }

    /// The schema of the type `citext`, quoted, if the column has that type.
    pub fn citext_schema(&self) -> Option<String> {
        let Kind::Words(_) = self.kind else {
            return None;
        };
        // SAFETY: catalog look-ups, which give a C string.
        let name = unsafe {
            owned(pg_sys::format_type_be_qualified(pg_sys::getBaseType(
                self.sql_type,
            )))
        };
        name.strip_suffix(".citext").map(str::to_owned)
    }

    pub fn folding(&self) -> Option<Folding> {
        if self.citext_schema().is_some() {
            return Some(Folding::Citext);
        }
        let is_special = ![Oid::INVALID, pg_sys::DEFAULT_COLLATION_OID].contains(&self.collation);
        // SAFETY: a catalog look-up.
        (is_special && !unsafe { pg_sys::get_collation_isdeterministic(self.collation) })
            .then_some(Folding::Collation(self.collation))
    }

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
    pub(in crate::pg) fn datum(&self, value: Value) -> Datum {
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

impl Folding {
    pub fn described(self) -> plan::Folding {
        let Self::Collation(collation) = self else {
            return plan::Folding::Citext;
        };
        let sql =
            "SELECT pg_catalog.format('%s.%I', collnamespace::pg_catalog.regnamespace, collname)
                   FROM pg_catalog.pg_collation WHERE oid OPERATOR(pg_catalog.=) $1";
        plan::Folding::Collation(
            spi::query(sql, &[&collation], |row| row.get::<String>(1)).concat(),
        )
    }

    /// The one that is [`Folding::described`] so. None if that collation is gone.
    pub fn named(name: &str) -> Option<Self> {
        if name == plan::Folding::Citext.as_str() {
            return Some(Self::Citext);
        }
        let sql = "SELECT pg_catalog.to_regcollation($1)::pg_catalog.oid";
        let found = spi::query_as_owner(sql, &[&name], |row| row.get::<Option<Oid>>(1));
        found.ok()?[0].map(Self::Collation)
    }

    /// A hash of 64 bits that all spellings of `text` share.
    pub fn hash(self, text: &str) -> i64 {
        let [lower, hash] = [pg_sys::F_LOWER_TEXT, pg_sys::F_HASHTEXTEXTENDED].map(Oid::from);
        // SAFETY: both functions take text, and the second a seed too.
        unsafe {
            let default = pg_sys::DEFAULT_COLLATION_OID;
            let (text, collation) = match self {
                Self::Citext => (
                    pg_sys::OidFunctionCall1Coll(lower, default, text.datum()),
                    default,
                ),
                Self::Collation(collation) => (text.datum(), collation),
            };
            pg_sys::OidFunctionCall2Coll(hash, collation, text, 0_i64.datum()).value() as i64
        }
    }
}

impl FromSql<'_> for Moment {
    const TYPES: &'static [Oid] = &[pg_sys::DATEOID];

    unsafe fn from_datum(datum: Datum) -> Self {
        // SAFETY: the datum is a `date`.
        unsafe { Any::new(datum, Kind::Date) }
            .moment()
            .expect("a date")
    }
}
