//! Starting a background worker, and being one.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::time::Duration;

use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::Result;

use super::backend;
use super::report::entry_point;

/// Its value in `enum TimeoutId`.
const LOCK_TIMEOUT: c_int = 2;

// Signal handlers must be PostgreSQL's own functions, not pgrx's guarded wrappers.
unsafe extern "C-unwind" {
    fn die(signal: c_int);
    fn StatementCancelHandler(signal: c_int);
    fn get_timeout_indicator(timeout: c_int, reset: bool) -> bool;
    fn SignalHandlerForConfigReload(signal: c_int);
    #[cfg_attr(feature = "pg18", link_name = "pqsignal_be")]
    fn pqsignal(signal: c_int, handler: unsafe extern "C-unwind" fn(c_int));
}

/// A worker that this backend asked for.
pub struct Launched(*mut pg_sys::BackgroundWorkerHandle);

/// Wakes one process. Latches are in the main segment, which has one address in all processes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Latch(*mut pg_sys::Latch);

/// How many background workers the server can run.
pub fn slots() -> usize {
    // SAFETY: set as the server starts.
    unsafe { pg_sys::max_worker_processes }.unsigned_abs() as usize
}

/// Asks for a worker in this database. None if no slot is free.
pub fn launch(build: u32) -> Option<Launched> {
    let mut worker = pg_sys::BackgroundWorker {
        bgw_flags: (pg_sys::BGWORKER_SHMEM_ACCESS | pg_sys::BGWORKER_BACKEND_DATABASE_CONNECTION)
            .cast_signed(),
        bgw_start_time: pg_sys::BgWorkerStartTime::BgWorkerStart_RecoveryFinished,
        bgw_restart_time: pg_sys::BGW_NEVER_RESTART,
        bgw_main_arg: Datum::from(u64::from(build) << 32 | u64::from(backend::database().to_u32())),
        ..Default::default()
    };
    let fill = |field: &mut [c_char], text: &str| {
        field
            .iter_mut()
            .zip(text.bytes())
            .for_each(|(to, byte)| *to = byte as c_char);
    };
    fill(&mut worker.bgw_name, "serialno worker");
    fill(&mut worker.bgw_type, "serialno worker");
    fill(&mut worker.bgw_library_name, "serialno");
    fill(&mut worker.bgw_function_name, "serialno_worker");
    let mut handle = ptr::null_mut();
    // SAFETY: the names end in the zeroes of the default. The handle must outlive the statement.
    unsafe {
        let before = pg_sys::MemoryContextSwitchTo(pg_sys::TopMemoryContext);
        let registered = pg_sys::RegisterDynamicBackgroundWorker(&mut worker, &mut handle);
        pg_sys::MemoryContextSwitchTo(before);
        registered.then_some(Launched(handle))
    }
}

impl Launched {
    pub fn has_stopped(&self) -> bool {
        // SAFETY: the handle is alive.
        unsafe {
            pg_sys::GetBackgroundWorkerPid(self.0, &mut 0) == pg_sys::BgwHandleStatus::BGWH_STOPPED
        }
    }

    /// Not a destructor, which would also run while the process exits.
    pub fn forget(self) {
        // SAFETY: the handle is alive, and this consumes it.
        unsafe { pg_sys::pfree(self.0.cast()) }
    }
}

impl Latch {
    pub fn mine() -> Self {
        // SAFETY: set when the process starts, and shared once it has connected.
        Self(unsafe { pg_sys::MyLatch })
    }

    pub fn set(self) {
        // SAFETY: a latch outlives its process, and one that is set in vain does no harm.
        unsafe { pg_sys::SetLatch(self.0) }
    }
}

/// Makes the function given what a worker runs, with the build and the database of its [`launch`].
macro_rules! worker_main {
    ($main:path) => {
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn serialno_worker(argument: pgrx::pg_sys::Datum) {
                // SAFETY: PostgreSQL calls this, and the frame has nothing to drop.
                unsafe { $crate::pg::worker::run(argument, $main) }
            }
        };
    };
}
pub(crate) use worker_main;

/// # Safety
/// Only for [`worker_main!`].
pub unsafe fn run(argument: Datum, main: fn(u32, Oid) -> Result<()>) {
    let (build, database) = (
        (argument.value() >> 32) as u32,
        Oid::from(argument.value() as u32),
    );
    // SAFETY: PostgreSQL calls this as a worker's main function, and the frame has nothing to drop.
    unsafe { entry_point(|| main(build, database)) }
}

pub fn connect(database: Oid) {
    // A cancel would end the wait for a synchronous standby, and the commit would look confirmed.
    // The lock timeout arrives as the same signal.
    extern "C-unwind" fn cancel_on_lock_timeout(signal: c_int) {
        // SAFETY: both functions only touch flags, as a signal handler may.
        unsafe {
            if get_timeout_indicator(LOCK_TIMEOUT, false) {
                StatementCancelHandler(signal);
            }
        }
    }

    // SAFETY: the start-up sequence of a worker, with signals blocked until they have handlers.
    unsafe {
        pqsignal(pg_sys::SIGTERM.cast_signed(), die);
        pqsignal(pg_sys::SIGINT.cast_signed(), cancel_on_lock_timeout);
        pqsignal(pg_sys::SIGHUP.cast_signed(), SignalHandlerForConfigReload);
        pg_sys::BackgroundWorkerUnblockSignals();
        pg_sys::BackgroundWorkerInitializeConnectionByOid(
            database,
            Oid::INVALID,
            pg_sys::BGWORKER_BYPASS_ALLOWCONN,
        );
    }
}

/// Lets the database's owner end this worker, as `DROP DATABASE … WITH (FORCE)` must. It gives the
/// worker no rights and takes none.
pub fn answer_to_database_owner() -> Result<()> {
    let owner = transaction(|| Ok(backend::database_owner()))?;
    // SAFETY: this process's own entry, whose role others only read.
    unsafe { (*pg_sys::MyProc).roleId = owner };
    Ok(())
}

/// Has `action` run however this worker ends, while shared memory is still there.
pub fn on_exit(action: fn()) {
    unsafe extern "C-unwind" fn exiting(_: c_int, action: Datum) {
        // SAFETY: the argument is the function that was registered below. An error may have left
        // locks held, and the abort that releases them comes later.
        unsafe {
            pg_sys::LWLockReleaseAll();
            std::mem::transmute::<usize, fn()>(action.value())();
        }
    }
    // SAFETY: the library is never unloaded.
    unsafe { pg_sys::before_shmem_exit(Some(exiting), Datum::from(action as usize)) }
}

/// Sets a value that neither the server's nor the database's settings can change.
pub fn force_setting(name: &CStr, value: &CStr) {
    // SAFETY: both strings are NUL-terminated, and are copied.
    unsafe {
        pg_sys::SetConfigOption(
            name.as_ptr(),
            value.as_ptr(),
            pg_sys::GucContext::PGC_SUSET,
            pg_sys::GucSource::PGC_S_OVERRIDE,
        )
    }
}

/// Runs `body` in a transaction. It returns only if the commit was confirmed in full.
pub fn transaction<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: a worker starts its own transactions. An error ends the worker, which aborts them.
    unsafe {
        pg_sys::SetCurrentStatementStartTimestamp();
        pg_sys::StartTransactionCommand();
        pg_sys::PushActiveSnapshot(pg_sys::GetTransactionSnapshot());
        let result = body()?;
        pg_sys::PopActiveSnapshot();
        backend::check_for_interrupts();
        pg_sys::CommitTransactionCommand();
        // A request to terminate, or the postmaster's death, ends the wait for a synchronous standby
        // without an error, and the latter leaves no interrupt pending.
        if ptr::read_volatile(&raw const pg_sys::ProcDiePending) != 0 {
            pg_sys::InterruptPending = 1;
        }
        backend::check_for_interrupts();
        Ok(result)
    }
}

/// Sleeps until this worker's latch is set, or for `limit`.
pub fn sleep(limit: Duration) {
    let events = pg_sys::WL_LATCH_SET | pg_sys::WL_TIMEOUT | pg_sys::WL_EXIT_ON_PM_DEATH;
    // SAFETY: the usual loop of a worker, outside any transaction.
    unsafe {
        pg_sys::pgstat_report_stat(false);
        pg_sys::WaitLatch(
            pg_sys::MyLatch,
            events.cast_signed(),
            limit.as_millis() as _,
            pg_sys::PG_WAIT_EXTENSION,
        );
        pg_sys::ResetLatch(pg_sys::MyLatch);
        backend::check_for_interrupts();
        if ptr::replace(&raw mut pg_sys::ConfigReloadPending, 0) != 0 {
            pg_sys::ProcessConfigFile(pg_sys::GucContext::PGC_SIGHUP);
        }
    }
}
