//! A table's or role's name as a binary COPY sends it.

use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::Result;

use super::name::owned;
use crate::pg::call::{Argument, Call};
use crate::pg::datum::Typed;

/// The text in the `internal` argument of a type's receive function, or in its send function's result.
pub struct Wire(pub String);

impl Argument<'_> for Wire {
    unsafe fn fetch(call: &mut Call<'_>, name: &str) -> Result<Self> {
        let message = call.next_datum().ok_or_else(|| call.null(name))?;
        // SAFETY: a receive function is given a buffer, the rest of which is converted to a C string.
        unsafe {
            let message = message.cast_mut_ptr::<pg_sys::StringInfoData>();
            let rest = (*message).len - (*message).cursor;
            Ok(Self(owned(pg_sys::pq_getmsgtext(message, rest, &mut 0))))
        }
    }
}

impl Typed for Wire {
    const TYPE: Oid = pg_sys::BYTEAOID;

    fn datum(&self) -> Datum {
        // SAFETY: the send function of text is given text.
        unsafe {
            pg_sys::OidFunctionCall1Coll(pg_sys::F_TEXTSEND.into(), Oid::INVALID, self.0.datum())
        }
    }
}
