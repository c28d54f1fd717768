//! The calling convention of the functions that `sql/install` declares.

use std::marker::PhantomData;

use pgrx::pg_sys::{self, Datum, FunctionCallInfo};
use serialno_core::{Error, ErrorKind, Result};

use super::datum::{FromSql, ToSql};
use super::{memory, report};

/// Exports each function as `serialno_<name>`, for a `CREATE FUNCTION` with the same types.
///
/// The body returns `Result<_>` of the type given. A null for an argument that is no `Option` is
/// an error. Unlike `#[pg_extern]`, this keeps text and errors right in any database encoding.
macro_rules! sql_functions {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $returns:ty $body:block)*) => {$(
        #[allow(unsafe_code, clippy::too_many_arguments)]
        const _: () = {
            use pgrx::pg_sys;
            use $crate::pg::call;

            $(#[$doc])*
            #[inline]
            fn body($($arg: $type),*) -> serialno_core::Result<$returns> $body

            #[unsafe(export_name = concat!("pg_finfo_serialno_", stringify!($name)))]
            extern "C" fn version() -> &'static pg_sys::Pg_finfo_record {
                &pg_sys::Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!("serialno_", stringify!($name)))]
            unsafe extern "C-unwind" fn entry(info: pg_sys::FunctionCallInfo) -> pg_sys::Datum {
                // SAFETY: PostgreSQL calls this with the types that the install script declares.
                unsafe {
                    call::run(info, stringify!($name), |_call| {
                        $(let $arg: $type = call::Argument::fetch(_call, stringify!($arg))?;)*
                        body($($arg),*)
                    })
                }
            }
        };
    )*};
}
pub(crate) use sql_functions;

/// One call of a SQL function, and how far its arguments have been read.
#[derive(Clone)]
pub struct Call<'a> {
    pub(super) info: FunctionCallInfo,
    function: &'static str,
    pub(super) position: usize,
    /// The first text argument: the key or series that an error should name.
    pub(super) subject: Option<Datum>,
    lifetime: PhantomData<&'a ()>,
}

/// What a function in [`sql_functions!`] can take.
pub trait Argument<'a>: Sized {
    /// # Safety
    /// The SQL declaration has a matching type in this position.
    unsafe fn fetch(call: &mut Call<'a>, name: &str) -> Result<Self>;
}

/// What a function in [`sql_functions!`] can return.
pub trait Output {
    /// The next row, where an earlier call returned a set.
    ///
    /// # Safety
    /// `info` is the current call, of a function declared to return this type.
    #[inline]
    unsafe fn resume(_info: FunctionCallInfo) -> Option<Datum> {
        None
    }

    /// # Safety
    /// As for `resume`.
    unsafe fn finish(self, info: FunctionCallInfo) -> Datum;
}

impl Call<'_> {
    /// The next argument, or None if it is null.
    #[inline]
    pub(super) fn next_datum(&mut self) -> Option<Datum> {
        // SAFETY: `info` is the current call, which holds `nargs` arguments.
        let arguments = unsafe {
            let info = &*self.info;
            info.args.as_slice(info.nargs.unsigned_abs().into())
        };
        let argument = arguments[self.position];
        self.position += 1;
        (!argument.isnull).then_some(argument.value)
    }

    /// The error for a null in the argument `name`.
    #[cold]
    pub(super) fn null(&self, name: &str) -> Error {
        // SAFETY: `subject` was read as text in this call.
        let subject = self.subject.map(|text| unsafe { String::from_datum(text) });
        let message = match subject {
            Some(subject) => format!("the argument {name} for \"{subject:.200}\" is null"),
            None => format!("the argument {name} is null"),
        };
        let hint = "Pass a value. Text joined with || is null if any part of it is.";
        match self.function.starts_with("next_") {
            true => Error::new(ErrorKind::Null, message, hint),
            false => Error::invalid(message, hint),
        }
    }
}

impl<'a, T: FromSql<'a>> Argument<'a> for T {
    #[inline]
    unsafe fn fetch(call: &mut Call<'a>, name: &str) -> Result<Self> {
        let Some(datum) = call.next_datum() else {
            return T::from_null().ok_or_else(|| call.null(name));
        };
        // SAFETY: the caller vouches for the type, and an argument outlives its call.
        let value = unsafe { T::from_datum(datum) };
        if value.as_text().is_some() {
            call.subject.get_or_insert(datum);
        }
        Ok(value)
    }
}

impl<T: ToSql> Output for T {
    #[inline]
    unsafe fn finish(self, info: FunctionCallInfo) -> Datum {
        self.to_datum().unwrap_or_else(|| {
            // SAFETY: `info` is the current call.
            unsafe { (*info).isnull = true };
            Datum::null()
        })
    }
}

/// The result of a function that returns `void`, of an AFTER trigger, or of one that fills `Rows`.
impl Output for () {
    unsafe fn finish(self, _: FunctionCallInfo) -> Datum {
        Datum::null()
    }
}

/// # Safety
/// Only for [`sql_functions!`].
#[inline]
pub unsafe fn run<'a, T: Output>(
    info: pg_sys::FunctionCallInfo,
    function: &'static str,
    body: impl FnOnce(&mut Call<'a>) -> Result<T>,
) -> Datum {
    // SAFETY: the macro calls this straight from PostgreSQL, with the current call.
    unsafe {
        report::entry_point(|| {
            if let Some(row) = T::resume(info) {
                return Ok(row);
            }
            memory::check()?;
            let mut call = Call {
                info,
                function,
                position: 0,
                subject: None,
                lifetime: PhantomData,
            };
            Ok(body(&mut call)?.finish(info))
        })
    }
}
