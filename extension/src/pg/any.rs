//! Values whose type is known only at run time: scopes, dates and users' columns.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::{Result, Value};

use super::call::{Argument, Call};
use super::datum::{FromSql, Text, Typed, decode};
use super::time::Moment;

/// How the values of a type, or of a domain over it, are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `smallint`, `integer` or `bigint`, with the most digits that it holds.
    Integer(u8),
    Numeric,
    /// `text` or `varchar`.
    Text,
    /// `char(n)`.
    Padded,
    Uuid,
    /// Another type of string, with its output function.
    Words(Oid),
    /// An enum or `boolean`, with its output function.
    Label(Oid),
    Date,
    Timestamp,
    Timestamptz,
    Other,
}

impl Kind {
    #[inline]
    pub(super) fn of(sql_type: Oid) -> Self {
        Self::built_in(sql_type).unwrap_or_else(|| Self::looked_up(sql_type))
    }

    #[inline]
    fn built_in(sql_type: Oid) -> Option<Self> {
        Some(match sql_type {
            pg_sys::TEXTOID | pg_sys::VARCHAROID => Self::Text,
            pg_sys::INT2OID => Self::Integer(5),
            pg_sys::INT4OID => Self::Integer(10),
            pg_sys::INT8OID => Self::Integer(19),
            pg_sys::NUMERICOID => Self::Numeric,
            pg_sys::BPCHAROID => Self::Padded,
            pg_sys::UUIDOID => Self::Uuid,
            pg_sys::DATEOID => Self::Date,
            pg_sys::TIMESTAMPOID => Self::Timestamp,
            pg_sys::TIMESTAMPTZOID => Self::Timestamptz,
            _ => return None,
        })
    }

    fn looked_up(sql_type: Oid) -> Self {
        let (mut category, mut output, mut ignored) = (0, Oid::INVALID, false);
        // SAFETY: catalog look-ups, which raise an error for an unknown type.
        let base = unsafe {
            let base = pg_sys::getBaseType(sql_type);
            pg_sys::get_type_category_preferred(base, &mut category, &mut ignored);
            pg_sys::getTypeOutputInfo(base, &mut output, &mut ignored);
            base
        };
        Self::built_in(base).unwrap_or(match category as u8 {
            b'S' => Self::Words(output),
            b'E' | b'B' => Self::Label(output),
            _ => Self::Other,
        })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Integer(_) | Self::Numeric)
    }
}

/// A value that is not null.
#[derive(Clone, Copy)]
pub struct Any<'a> {
    pub(super) datum: Datum,
    kind: Kind,
    lifetime: std::marker::PhantomData<&'a ()>,
}

impl<'a> Any<'a> {
    /// # Safety
    /// `datum` is a value of a type of this `kind`, and lives for `'a`.
    #[inline]
    pub(super) unsafe fn new(datum: Datum, kind: Kind) -> Self {
        Self {
            datum,
            kind,
            lifetime: std::marker::PhantomData,
        }
    }

    /// The value as text, in `buffer` if it has to be made. None for a date or any other type
    /// whose spelling depends on settings.
    #[inline]
    pub fn text<'b>(self, buffer: &'b mut String) -> Option<&'b str>
    where
        'a: 'b,
    {
        buffer.clear();
        // SAFETY: the datum has the kind's type and outlives `'a`.
        unsafe {
            match self.kind {
                Kind::Text | Kind::Padded => match Text::from_datum(self.datum) {
                    Cow::Borrowed(text) => return Some(text),
                    Cow::Owned(text) => *buffer = text,
                },
                Kind::Integer(_) => buffer.push_str(itoa::Buffer::new().format(self.integer()?)),
                Kind::Uuid => {
                    let uuid = uuid::Uuid::from_bytes(self.datum.cast_mut_ptr::<[u8; 16]>().read());
                    buffer.push_str(
                        uuid.hyphenated()
                            .encode_lower(&mut uuid::Uuid::encode_buffer()),
                    );
                }
                Kind::Numeric => {
                    // 7 and 7.00 are one tenant.
                    let number = pg_sys::pg_detoast_datum(self.datum.cast_mut_ptr());
                    push_output(buffer, pg_sys::numeric_normalize(number.cast()));
                }
                Kind::Words(output) | Kind::Label(output) => {
                    push_output(buffer, pg_sys::OidOutputFunctionCall(output, self.datum));
                }
                Kind::Date | Kind::Timestamp | Kind::Timestamptz | Kind::Other => return None,
            }
        }
        Some(buffer)
    }

    /// The value, if it is a whole number of 64 bits.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        let bits = self.datum.value();
        match self.kind {
            Kind::Integer(5) => Some((bits as i16).into()),
            Kind::Integer(10) => Some((bits as i32).into()),
            Kind::Integer(_) => Some(bits as i64),
            Kind::Numeric => self.text(&mut String::new())?.parse().ok(),
            _ => None,
        }
    }

    /// The value as a stored document number.
    #[inline]
    pub fn number<'b>(self, buffer: &'b mut String) -> Option<Value<'b>>
    where
        'a: 'b,
    {
        match self.kind.is_integer() {
            true => self.integer().map(Value::Integer),
            false => self.text(buffer).map(Value::Text),
        }
    }

    /// The value, if it is a date or a timestamp.
    #[inline]
    pub fn moment(self) -> Option<Moment> {
        let bits = self.datum.value();
        match self.kind {
            Kind::Date => Some(Moment::Days((bits as i32).into())),
            Kind::Timestamp => Some(Moment::from_timestamp(bits as i64)),
            Kind::Timestamptz => Some(Moment::from_timestamptz(bits as i64)),
            _ => None,
        }
    }
}

/// # Safety
/// `text` is a C string in the database's encoding, from `palloc`, and is not used again.
unsafe fn push_output(buffer: &mut String, text: *mut c_char) {
    // SAFETY: as the caller promises.
    unsafe {
        buffer.push_str(&decode(CStr::from_ptr(text).to_bytes()));
        pg_sys::pfree(text.cast());
    }
}

/// An argument of any type, so that one function serves all of its overloads.
impl<'a> Argument<'a> for Any<'a> {
    #[inline]
    unsafe fn fetch(call: &mut Call<'a>, name: &str) -> Result<Self> {
        // It only reads the call's expression, so it needs no guard.
        unsafe extern "C" {
            fn get_fn_expr_argtype(function: *mut pg_sys::FmgrInfo, position: i32) -> Oid;
        }
        // SAFETY: the type is that of the argument in this position, which outlives the call.
        unsafe {
            let kind = Kind::of(get_fn_expr_argtype(
                (*call.info).flinfo,
                call.position as i32,
            ));
            let datum = call.next_datum().ok_or_else(|| call.null(name))?;
            if kind == Kind::Text {
                call.subject.get_or_insert(datum);
            }
            Ok(Self::new(datum, kind))
        }
    }
}

/// A last argument that some overloads lack.
pub struct Trailing<T>(pub Option<T>);

impl<'a, T: Argument<'a>> Argument<'a> for Trailing<T> {
    #[inline]
    unsafe fn fetch(call: &mut Call<'a>, name: &str) -> Result<Self> {
        // SAFETY: the caller's promise is the same for `T`, where there is an argument.
        unsafe {
            let given = call.position < (*call.info).nargs.unsigned_abs().into();
            given.then(|| T::fetch(call, name)).transpose().map(Self)
        }
    }
}

/// Text that is already in PostgreSQL's memory, so that a function can return it from a buffer.
pub struct Returned(Datum);

impl Returned {
    #[inline]
    pub fn text(text: &str) -> Self {
        Self(text.datum())
    }
}

impl Typed for Returned {
    const TYPE: Oid = pg_sys::TEXTOID;

    #[inline]
    fn datum(&self) -> Datum {
        self.0
    }
}
