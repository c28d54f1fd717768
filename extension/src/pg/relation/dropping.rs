//! What a `DROP SCHEMA` is about to remove, for an event trigger at its start.

use pgrx::PgList;
use pgrx::pg_sys::{self, NodeTag};
use serialno_core::Result;

use super::name::owned;
use crate::pg::call::{Argument, Call};

/// The schemas that the command drops with CASCADE. Take it as the function's only argument.
pub struct DoomedSchemas(pub Vec<String>);

impl Argument<'_> for DoomedSchemas {
    unsafe fn fetch(call: &mut Call<'_>, _: &str) -> Result<Self> {
        // SAFETY: nodes are cast after their tags are checked, and schemas are named by strings.
        unsafe {
            let context = (*call.info).context;
            let is_event = pgrx::is_a(context, NodeTag::T_EventTriggerData);
            assert!(is_event, "called as an event trigger");
            let command = (*context.cast::<pg_sys::EventTriggerData>()).parsetree;
            let drop = pgrx::is_a(command, NodeTag::T_DropStmt)
                .then(|| &*command.cast::<pg_sys::DropStmt>())
                .filter(|drop| drop.removeType == pg_sys::ObjectType::OBJECT_SCHEMA)
                .filter(|drop| drop.behavior == pg_sys::DropBehavior::DROP_CASCADE);
            let Some(drop) = drop else {
                return Ok(Self(Vec::new()));
            };
            let text = |name: *mut pg_sys::Node| {
                let name = pg_sys::lappend(std::ptr::null_mut(), name.cast());
                owned(pg_sys::NameListToString(name))
            };
            Ok(Self(
                PgList::from_pg(drop.objects).iter_ptr().map(text).collect(),
            ))
        }
    }
}
