//! Values on their way between SQL and Rust.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::marker::PhantomData;
use std::sync::LazyLock;

use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::varlena;
use serialno_core::Key;

use super::memory;

/// SQL text in UTF-8, whatever the database's encoding.
pub type Text<'a> = Cow<'a, str>;

const UTF8: c_int = pg_sys::pg_enc::PG_UTF8.cast_signed();

// SAFETY: a process's database encoding is set before any SQL runs and never changes.
static DATABASE_IS_UTF8: LazyLock<bool> =
    LazyLock::new(|| unsafe { pg_sys::GetDatabaseEncoding() } == UTF8);

/// A Rust type that a SQL value can be read as.
pub trait FromSql<'a>: Sized {
    /// The SQL types that it reads.
    const TYPES: &'static [Oid];

    /// # Safety
    /// `datum` is a non-null value of one of `TYPES` that lives for `'a`.
    unsafe fn from_datum(datum: Datum) -> Self;

    /// What a null is read as, if this type has room for one.
    #[inline]
    fn from_null() -> Option<Self> {
        None
    }

    /// The value, if it is text that an error message can quote.
    #[inline]
    fn as_text(&self) -> Option<&str> {
        None
    }
}

/// A Rust value that can be handed to SQL.
pub trait ToSql {
    fn sql_type(&self) -> Oid;

    /// The value in the current memory context, or None for null.
    fn to_datum(&self) -> Option<Datum>;
}

/// A Rust type with one SQL type, so that its null has a type too.
pub trait Typed {
    const TYPE: Oid;

    fn datum(&self) -> Datum;
}

impl<T: Typed> ToSql for T {
    fn sql_type(&self) -> Oid {
        T::TYPE
    }

    #[inline]
    fn to_datum(&self) -> Option<Datum> {
        Some(self.datum())
    }
}

impl<T: Typed> ToSql for Option<T> {
    fn sql_type(&self) -> Oid {
        T::TYPE
    }

    fn to_datum(&self) -> Option<Datum> {
        self.as_ref().map(T::datum)
    }
}

impl<'a, T: FromSql<'a>> FromSql<'a> for Option<T> {
    const TYPES: &'static [Oid] = T::TYPES;

    #[inline]
    unsafe fn from_datum(datum: Datum) -> Self {
        // SAFETY: the caller's promise is the same for `T`.
        Some(unsafe { T::from_datum(datum) })
    }

    #[inline]
    fn from_null() -> Option<Self> {
        Some(None)
    }
}

macro_rules! passed_by_value {
    ($($rust:ty = $sql:ident $(| $other:ident)*;)*) => {$(
        impl FromSql<'_> for $rust {
            const TYPES: &'static [Oid] = &[pg_sys::$sql $(, pg_sys::$other)*];

            #[inline]
            unsafe fn from_datum(datum: Datum) -> Self {
                // SAFETY: the datum holds the value itself.
                unsafe { pgrx::FromDatum::from_datum(datum, false) }.expect("not null")
            }
        }

        impl Typed for $rust {
            const TYPE: Oid = pg_sys::$sql;

            #[inline]
            fn datum(&self) -> Datum {
                Datum::from(*self)
            }
        }
    )*};
}

passed_by_value! {
    bool = BOOLOID;
    i32 = INT4OID;
    i64 = INT8OID;
    Oid = OIDOID | REGCLASSOID | REGROLEOID;
}

impl<'a> FromSql<'a> for Text<'a> {
    const TYPES: &'static [Oid] = &[pg_sys::TEXTOID, pg_sys::VARCHAROID];

    #[inline]
    unsafe fn from_datum(datum: Datum) -> Self {
        let mut text = datum.cast_mut_ptr::<pg_sys::varlena>();
        // SAFETY: the datum is a varlena in the database's encoding, plain once detoasted.
        unsafe {
            if varlena::varatt_is_4b_c(text) || varlena::varatt_is_1b_e(text) {
                text = pg_sys::pg_detoast_datum_packed(text);
            }
            decode(varlena::varlena_to_byte_slice(text))
        }
    }

    #[inline]
    fn as_text(&self) -> Option<&str> {
        Some(self)
    }
}

impl FromSql<'_> for String {
    const TYPES: &'static [Oid] = Text::TYPES;

    unsafe fn from_datum(datum: Datum) -> Self {
        // SAFETY: the caller's promise is the same for `Text`.
        unsafe { Text::from_datum(datum) }.into_owned()
    }
}

impl FromSql<'_> for Vec<String> {
    const TYPES: &'static [Oid] = &[pg_sys::TEXTARRAYOID];

    unsafe fn from_datum(datum: Datum) -> Self {
        // SAFETY: the datum is an array of varlenas, each of them text.
        unsafe {
            let array: Option<pgrx::Array<&[u8]>> = pgrx::FromDatum::from_datum(datum, false);
            let array = array.expect("not null");
            let texts = array.iter().flatten();
            texts.map(|bytes| decode(bytes).into_owned()).collect()
        }
    }
}

macro_rules! passed_as_text {
    ($($rust:ty => $as_str:expr;)*) => {$(
        impl Typed for $rust {
            const TYPE: Oid = pg_sys::TEXTOID;

            #[inline]
            fn datum(&self) -> Datum {
                text_datum($as_str(self))
            }
        }
    )*};
}

passed_as_text! {
    &str => AsRef::as_ref;
    String => AsRef::as_ref;
    Text<'_> => AsRef::as_ref;
    Key<'_> => |key: &Self| key.as_str();
}

impl Typed for Vec<String> {
    const TYPE: Oid = pg_sys::TEXTARRAYOID;

    fn datum(&self) -> Datum {
        let mut texts: Vec<Datum> = self.iter().map(Typed::datum).collect();
        let len = c_int::try_from(texts.len()).expect("a short list");
        let align = pg_sys::TYPALIGN_INT as _;
        // SAFETY: the elements are text, described as `pg_type` describes it.
        unsafe {
            pg_sys::construct_array(texts.as_mut_ptr(), len, pg_sys::TEXTOID, -1, false, align)
        }
        .into()
    }
}

#[inline]
fn text_datum(text: &str) -> Datum {
    varlena::rust_byte_slice_to_bytea(&encode(text))
        .into_pg()
        .into()
}

/// # Safety
/// `bytes` are valid in the database's encoding.
#[inline]
pub(super) unsafe fn decode(bytes: &[u8]) -> Text<'_> {
    memory::require_room_for_copies(bytes.len());
    // SAFETY: PostgreSQL has checked the bytes, on input or in the conversion.
    unsafe {
        match convert(bytes, pg_sys::pg_server_to_any) {
            Cow::Borrowed(utf8) => Cow::Borrowed(std::str::from_utf8_unchecked(utf8)),
            Cow::Owned(utf8) => Cow::Owned(String::from_utf8_unchecked(utf8)),
        }
    }
}

/// `text` in the database's encoding.
#[inline]
fn encode(text: &str) -> Cow<'_, [u8]> {
    convert(text.as_bytes(), pg_sys::pg_any_to_server)
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(encode(text)).expect("SQL text holds no NUL")
}

type Conversion = unsafe fn(*const std::ffi::c_char, c_int, c_int) -> *mut std::ffi::c_char;

#[inline]
fn convert(bytes: &[u8], conversion: Conversion) -> Cow<'_, [u8]> {
    if *DATABASE_IS_UTF8 {
        return Cow::Borrowed(bytes);
    }
    let len = c_int::try_from(bytes.len()).expect("text is under 1 GB");
    // SAFETY: the conversion returns its input, or a NUL-terminated copy.
    unsafe {
        let converted = conversion(bytes.as_ptr().cast(), len, UTF8);
        if converted.cast_const().cast() == bytes.as_ptr() {
            return Cow::Borrowed(bytes);
        }
        let copy = CStr::from_ptr(converted).to_bytes().to_vec();
        pg_sys::pfree(converted.cast());
        Cow::Owned(copy)
    }
}

/// A row of a table or of a query's result.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    tuple: pg_sys::HeapTuple,
    columns: pg_sys::TupleDesc,
    lifetime: PhantomData<&'a ()>,
}

impl<'a> Row<'a> {
    /// # Safety
    /// `columns` describes `tuple`, and both live for `'a`.
    pub(super) unsafe fn new(tuple: pg_sys::HeapTuple, columns: pg_sys::TupleDesc) -> Self {
        Self {
            tuple,
            columns,
            lifetime: PhantomData,
        }
    }

    /// Whether it has `column`. A table of an earlier release lacks the last ones.
    pub fn has(self, column: i32) -> bool {
        // SAFETY: the description is alive.
        column <= unsafe { (*self.columns).natts }
    }

    /// The value in `column`, counted from 1. Read it as an `Option` if it may be null.
    pub fn get<T: FromSql<'a>>(self, column: i32) -> T {
        let mut is_null = false;
        // SAFETY: the tuple is alive, and the column's type is checked before it is read.
        unsafe {
            let found = pg_sys::SPI_gettypeid(self.columns, column);
            assert!(
                T::TYPES.contains(&found),
                "column {column} has type {found:?}"
            );
            let datum = pg_sys::SPI_getbinval(self.tuple, self.columns, column, &mut is_null);
            if is_null {
                return T::from_null().unwrap_or_else(|| panic!("column {column} is null"));
            }
            T::from_datum(datum)
        }
    }
}
