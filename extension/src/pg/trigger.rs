//! Trigger functions.

use pgrx::pg_sys::{self, TriggerData};
use serialno_core::Result;

use super::call::{Argument, Call};
use super::datum::Row;

/// What fired a trigger function. Take it as the function's only argument.
pub struct Trigger<'a>(pub(super) &'a TriggerData);

impl<'a> Argument<'a> for Trigger<'a> {
    unsafe fn fetch(call: &mut Call<'a>, _: &str) -> Result<Self> {
        // SAFETY: the node's tag is checked, and the data outlives the call.
        unsafe {
            let context = (*call.info).context;
            assert!(
                pgrx::is_a(context, pg_sys::NodeTag::T_TriggerData),
                "called as a trigger"
            );
            Ok(Self(&*context.cast()))
        }
    }
}

impl<'a> Trigger<'a> {
    /// The row inserted or deleted, or both versions of one updated. None for a statement trigger.
    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        let data = self.0;
        [data.tg_trigtuple, data.tg_newtuple]
            .into_iter()
            .filter(|tuple| !tuple.is_null())
            // SAFETY: both tuples belong to the trigger's table and outlive the call.
            .map(move |tuple| unsafe { Row::new(tuple, (*data.tg_relation).rd_att) })
    }
}
