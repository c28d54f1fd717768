//! What a function keeps between its calls from one place in a statement.

use pgrx::pg_sys::{self, NodeTag};
use pgrx::{PgList, PgMemoryContexts};
use serialno_core::Result;

use super::call::{Argument, Call};

/// A call whose arguments are read only on demand. Take it as the only argument of a function that
/// returns no set. `S` lasts as long as the place that the call comes from.
pub struct Site<'a, S> {
    pub kept: &'a S,
    call: Call<'a>,
}

impl<'a, S: Default + 'static> Argument<'a> for Site<'a, S> {
    #[inline]
    unsafe fn fetch(call: &mut Call<'a>, _: &str) -> Result<Self> {
        // SAFETY: one function has one `S`, so `fn_extra` is null or the `S` left there by an
        // earlier call. It is dropped with the function's memory, which outlives the call.
        unsafe {
            let function = &mut *(*call.info).flinfo;
            if function.fn_extra.is_null() {
                let mut memory = PgMemoryContexts::For(function.fn_mcxt);
                function.fn_extra = memory.leak_and_drop_on_delete(S::default()).cast();
            }
            Ok(Self {
                kept: &*function.fn_extra.cast(),
                call: call.clone(),
            })
        }
    }
}

impl<'a, S> Site<'a, S> {
    /// The next argument, whatever its type.
    #[inline]
    pub fn argument(&mut self, name: &str) -> Result<super::any::Any<'a>> {
        // SAFETY: `Any` asks for the argument's type.
        unsafe { Argument::fetch(&mut self.call, name) }
    }

    /// Whether every call from this place has the same arguments.
    pub fn is_constant(&self) -> bool {
        // SAFETY: the call's expression is null or a node, which is cast after its tag is checked.
        unsafe {
            let expression = (*(*self.call.info).flinfo).fn_expr;
            pgrx::is_a(expression, NodeTag::T_FuncExpr)
                && PgList::<pg_sys::Node>::from_pg((*expression.cast::<pg_sys::FuncExpr>()).args)
                    .iter_ptr()
                    .all(|argument| pgrx::is_a(argument, NodeTag::T_Const))
        }
    }
}
