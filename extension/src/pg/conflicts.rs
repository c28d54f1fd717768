//! Whether the running statement could drop a row after its BEFORE triggers, as `ON CONFLICT` does.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use pgrx::pg_sys::{self, CmdType, NodeTag, OnConflictAction};

unsafe extern "C-unwind" {
    fn CopyFromErrorCallback(state: *mut c_void);
}

thread_local! {
    /// Whether this transaction may have started such a statement. The one that loads the library may have.
    static SUSPECT: Cell<bool> = const { Cell::new(true) };
}

/// # Safety
/// `statement` is the plan that the executor is starting.
#[inline]
pub(super) unsafe fn statement_starts(statement: &pg_sys::PlannedStmt) {
    // SAFETY: a plan has a top node, whose tag tells its type. Another extension may have wrapped it.
    let is_plain_insert = || unsafe {
        let top = statement.planTree;
        (*top).type_ == NodeTag::T_ModifyTable
            && (*top.cast::<pg_sys::ModifyTable>()).onConflictAction
                == OnConflictAction::ONCONFLICT_NONE
    };
    let inserts = statement.commandType == CmdType::CMD_INSERT;
    if statement.hasModifyingCTE || inserts && !is_plain_insert() {
        SUSPECT.set(true);
    }
}

pub(super) fn transaction_ended() {
    SUSPECT.set(false);
}

/// For a trigger function. False if the row that it sees is stored, unless an error or a trigger stops it.
pub fn may_drop_rows() -> bool {
    // SAFETY: the stack holds the callbacks of running frames. The first is our entry point's, and
    // the next that of whoever called it.
    let caller = unsafe {
        let own = pg_sys::error_context_stack.as_ref();
        own.and_then(|it| it.previous.as_ref()?.callback)
    };
    let copy: unsafe extern "C-unwind" fn(*mut c_void) = CopyFromErrorCallback;
    SUSPECT.get() && !caller.is_some_and(|it| ptr::fn_addr_eq(it, copy))
}
