//! Reports when statements, subtransactions and transactions begin and end.
//!
//! The next hook in a chain is called with no pgrx guard around it: a guard would catch the errors
//! of every statement on the connection and raise them again without their position, context and
//! constraint name.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use pgrx::pg_sys::{self, ResourceReleasePhase, SubTransactionId, SubXactEvent, XactEvent};
use serialno_core::Result;

use super::conflicts;
use super::report::entry_point;

unsafe extern "C-unwind" {
    fn standard_ExecutorStart(query: *mut pg_sys::QueryDesc, flags: c_int);
    fn standard_ProcessUtility(
        statement: *mut pg_sys::PlannedStmt,
        text: *const c_char,
        read_only_tree: bool,
        context: pg_sys::ProcessUtilityContext::Type,
        parameters: pg_sys::ParamListInfo,
        environment: *mut pg_sys::QueryEnvironment,
        destination: *mut pg_sys::DestReceiver,
        completion: *mut pg_sys::QueryCompletion,
    );
}

thread_local! {
    static NEXT_EXECUTOR_START: Cell<pg_sys::ExecutorStart_hook_type> = const { Cell::new(None) };
    static NEXT_PROCESS_UTILITY: Cell<pg_sys::ProcessUtility_hook_type> = const { Cell::new(None) };
}

/// What a backend reports. Those that return nothing must not fail.
pub trait Events {
    fn loaded();
    fn statement_starts() -> Result<()>;
    fn subtransaction_started();
    fn subtransaction_committed(parent: SubTransactionId);
    fn subtransaction_aborted(id: SubTransactionId);
    fn before_prepare() -> Result<()>;
    fn before_commit() -> Result<()>;
    fn transaction_ended(committed: bool);
    /// After the end of a transaction, a subtransaction or a portal.
    fn locks_released();
}

/// Has the [`Events`] of the type given reported from when the library is loaded.
macro_rules! on_load {
    ($events:ty) => {
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn _PG_init() {
                // SAFETY: PostgreSQL calls this once, and the frame has nothing to drop.
                unsafe { $crate::pg::hooks::load::<$events>() }
            }
        };
    };
}
pub(crate) use on_load;

/// # Safety
/// Only for [`on_load!`].
pub unsafe fn load<E: Events>() {
    // SAFETY: the macro calls this straight from PostgreSQL.
    unsafe {
        entry_point(|| {
            install::<E>();
            Ok(())
        });
    }
}

fn install<E: Events>() {
    super::report::omit_backtraces();
    E::loaded();
    super::catalog::watch();
    // SAFETY: this runs once in a process, and the library is never unloaded.
    unsafe {
        NEXT_EXECUTOR_START.set(pg_sys::ExecutorStart_hook);
        pg_sys::ExecutorStart_hook = Some(executor_start::<E>);
        NEXT_PROCESS_UTILITY.set(pg_sys::ProcessUtility_hook);
        pg_sys::ProcessUtility_hook = Some(process_utility::<E>);
        pg_sys::RegisterXactCallback(Some(transaction_event::<E>), ptr::null_mut());
        pg_sys::RegisterSubXactCallback(Some(subtransaction_event::<E>), ptr::null_mut());
        pg_sys::RegisterResourceReleaseCallback(Some(resources_released::<E>), ptr::null_mut());
    }
}

unsafe extern "C-unwind" fn executor_start<E: Events>(query: *mut pg_sys::QueryDesc, flags: c_int) {
    // SAFETY: this frame has nothing to drop, and the arguments are passed on unchanged.
    unsafe {
        entry_point(E::statement_starts);
        conflicts::statement_starts(&*(*query).plannedstmt);
        NEXT_EXECUTOR_START.get().unwrap_or(standard_ExecutorStart)(query, flags);
    }
}

#[allow(clippy::too_many_arguments)]
unsafe extern "C-unwind" fn process_utility<E: Events>(
    statement: *mut pg_sys::PlannedStmt,
    text: *const c_char,
    read_only_tree: bool,
    context: pg_sys::ProcessUtilityContext::Type,
    parameters: pg_sys::ParamListInfo,
    environment: *mut pg_sys::QueryEnvironment,
    destination: *mut pg_sys::DestReceiver,
    completion: *mut pg_sys::QueryCompletion,
) {
    // SAFETY: as in `executor_start`.
    unsafe {
        // ROLLBACK also runs in a failed transaction, where nothing may be written.
        if !pgrx::is_a((*statement).utilityStmt, pg_sys::NodeTag::T_TransactionStmt) {
            entry_point(E::statement_starts);
        }
        let next = NEXT_PROCESS_UTILITY
            .get()
            .unwrap_or(standard_ProcessUtility);
        next(
            statement,
            text,
            read_only_tree,
            context,
            parameters,
            environment,
            destination,
            completion,
        );
    }
}

unsafe extern "C-unwind" fn transaction_event<E: Events>(event: XactEvent::Type, _: *mut c_void) {
    // SAFETY: this frame has nothing to drop. Only the events before the end can fail.
    unsafe {
        entry_point(|| {
            match event {
                XactEvent::XACT_EVENT_PRE_PREPARE => E::before_prepare()?,
                XactEvent::XACT_EVENT_PRE_COMMIT => E::before_commit()?,
                XactEvent::XACT_EVENT_COMMIT
                | XactEvent::XACT_EVENT_ABORT
                | XactEvent::XACT_EVENT_PREPARE => {
                    conflicts::transaction_ended();
                    E::transaction_ended(event == XactEvent::XACT_EVENT_COMMIT);
                }
                _ => {}
            }
            Ok(())
        });
    }
}

extern "C-unwind" fn subtransaction_event<E: Events>(
    event: SubXactEvent::Type,
    id: SubTransactionId,
    parent: SubTransactionId,
    _: *mut c_void,
) {
    match event {
        SubXactEvent::SUBXACT_EVENT_START_SUB => E::subtransaction_started(),
        SubXactEvent::SUBXACT_EVENT_COMMIT_SUB => E::subtransaction_committed(parent),
        SubXactEvent::SUBXACT_EVENT_ABORT_SUB => E::subtransaction_aborted(id),
        _ => {}
    }
}

unsafe extern "C-unwind" fn resources_released<E: Events>(
    phase: ResourceReleasePhase::Type,
    _: bool,
    _: bool,
    _: *mut c_void,
) {
    if phase == ResourceReleasePhase::RESOURCE_RELEASE_AFTER_LOCKS {
        // SAFETY: this frame has nothing to drop.
        unsafe {
            entry_point(|| {
                E::locks_released();
                Ok(())
            });
        }
    }
}
