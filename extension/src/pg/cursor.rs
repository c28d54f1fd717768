//! Reading any number of rows in bounded memory, and statements that are planned once.

use std::cell::RefCell;
use std::{array, ptr};

use foldhash::HashMap;
use pgrx::pg_sys::{self, Datum, Oid};
use serialno_core::Result;

use super::any::{Any, Kind};
use super::backend::{self, Scratch};
use super::datum::{Row, ToSql, c_string};
use super::role::with_setting;
use super::sets::Rows;

const BATCH: std::ffi::c_long = 1_000;
const MAX_PLANS: usize = 1_024;

thread_local! {
    static PLANS: RefCell<HashMap<String, pg_sys::SPIPlanPtr>> = RefCell::default();
}

/// Runs `body`, in which every [`stream`] sees the same rows: those committed by now, at any
/// isolation level, and this transaction's own.
pub fn in_newest_snapshot<T>(body: impl FnOnce() -> T) -> T {
    backend::show_own_writes();
    // SAFETY: the snapshot is popped below, or by the abort after an error.
    unsafe {
        pg_sys::PushCopiedSnapshot(pg_sys::GetLatestSnapshot());
        let result = body();
        pg_sys::PopActiveSnapshot();
        result
    }
}

fn types_and_values(arguments: &[&dyn ToSql]) -> (Vec<Oid>, Vec<Datum>) {
    let pair = |value: &&dyn ToSql| {
        (
            value.sql_type(),
            value.to_datum().expect("no argument is null"),
        )
    };
    arguments.iter().map(pair).unzip()
}

/// Runs `body`, which only reads, and gives up the locks that it has taken.
pub fn keeping_no_locks<T>(body: impl FnOnce() -> T) -> T {
    /// Puts the owners back, after an error too. The abort then releases the child with its parent.
    struct Before([pg_sys::ResourceOwner; 2]);
    impl Drop for Before {
        fn drop(&mut self) {
            // SAFETY: both owners outlive the call that was made under them.
            unsafe {
                [
                    pg_sys::CurrentResourceOwner,
                    pg_sys::CurTransactionResourceOwner,
                ] = self.0
            };
        }
    }
    use pg_sys::ResourceReleasePhase::*;
    // SAFETY: a cursor leaves its locks to the transaction's owner, so the child stands for both.
    // It holds nothing else once `body` has returned.
    unsafe {
        let before = Before([
            pg_sys::CurrentResourceOwner,
            pg_sys::CurTransactionResourceOwner,
        ]);
        let child = pg_sys::ResourceOwnerCreate(before.0[0], c"serialno".as_ptr());
        [
            pg_sys::CurrentResourceOwner,
            pg_sys::CurTransactionResourceOwner,
        ] = [child; 2];
        let result = body();
        drop(before);
        for phase in [
            RESOURCE_RELEASE_BEFORE_LOCKS,
            RESOURCE_RELEASE_LOCKS,
            RESOURCE_RELEASE_AFTER_LOCKS,
        ] {
            pg_sys::ResourceOwnerRelease(child, phase, false, false);
        }
        pg_sys::ResourceOwnerDelete(child);
        result
    }
}

/// Hands each row of a query to `visit`, for as long as that gives true. Returns whether it saw all.
pub fn stream<const N: usize>(
    sql: &str,
    arguments: &[&dyn ToSql],
    visit: impl FnMut([Option<Any>; N]) -> Result<bool>,
) -> Result<bool> {
    stream_as(true, sql, arguments, visit)
}

/// As [`stream`], for a query that locks its rows. It has the snapshot of a new statement.
pub fn stream_locking<const N: usize>(
    sql: &str,
    visit: impl FnMut([Option<Any>; N]) -> Result<bool>,
) -> Result<bool> {
    stream_as(false, sql, &[], visit)
}

fn stream_as<const N: usize>(
    read_only: bool,
    sql: &str,
    arguments: &[&dyn ToSql],
    mut visit: impl FnMut([Option<Any>; N]) -> Result<bool>,
) -> Result<bool> {
    // SAFETY: each value is read as the type that the result gives for it, and cannot outlive its
    // visit, after which its batch is freed.
    unsafe {
        pg_sys::SPI_connect();
        let (mut types, mut values) = types_and_values(arguments);
        let cursor = pg_sys::SPI_cursor_open_with_args(
            ptr::null(),
            c_string(sql).as_ptr(),
            types.len() as i32,
            types.as_mut_ptr(),
            values.as_mut_ptr(),
            ptr::null(),
            read_only,
            pg_sys::CURSOR_OPT_NO_SCROLL.cast_signed(),
        );
        let columns = (*cursor).tupDesc;
        assert_eq!((*columns).natts as usize, N);
        let kinds: [Kind; N] =
            array::from_fn(|i| Kind::of(pg_sys::SPI_gettypeid(columns, i as i32 + 1)));
        let scratch = Scratch::new();
        let outcome = loop {
            pg_sys::SPI_cursor_fetch(cursor, true, BATCH);
            let batch = pg_sys::SPI_tuptable;
            let count = (*batch).numvals as usize;
            let outcome = scratch.run(|| {
                let (mut datums, mut nulls) = ([Datum::null(); N], [true; N]);
                for &tuple in std::slice::from_raw_parts((*batch).vals, count) {
                    pg_sys::heap_deform_tuple(
                        tuple,
                        columns,
                        datums.as_mut_ptr(),
                        nulls.as_mut_ptr(),
                    );
                    if !visit(array::from_fn(|i| {
                        (!nulls[i]).then(|| Any::new(datums[i], kinds[i]))
                    }))? {
                        return Ok(false);
                    }
                }
                Ok(true)
            });
            pg_sys::SPI_freetuptable(batch);
            if count < BATCH as usize || outcome != Ok(true) {
                break outcome;
            }
        };
        drop(scratch);
        pg_sys::SPI_cursor_close(cursor);
        pg_sys::SPI_finish();
        outcome
    }
}

/// Runs a statement on `count` rows that it finds by `ctid`. It returns the places, from 1, of some
/// of them, which are true in the result.
pub fn on_rows(sql: &str, count: usize, arguments: &[&dyn ToSql]) -> Vec<bool> {
    // SAFETY: one statement always has the same types of arguments. A plan is out of the cache
    // while it runs, so nothing frees it meanwhile.
    unsafe {
        pg_sys::SPI_connect();
        let (mut types, mut values) = types_and_values(arguments);
        let cached = PLANS.with_borrow_mut(|plans| plans.remove_entry(sql));
        let (sql, plan) = cached.unwrap_or_else(|| {
            let generic = pg_sys::CURSOR_OPT_GENERIC_PLAN.cast_signed();
            let plan = pg_sys::SPI_prepare_cursor(
                c_string(sql).as_ptr(),
                types.len() as i32,
                types.as_mut_ptr(),
                generic,
            );
            pg_sys::SPI_keepplan(plan);
            (sql.to_owned(), plan)
        });
        let plan = Borrowed(sql, plan);
        // A plan made while the table is small would read all of it for each row once it has grown.
        with_setting(c"enable_seqscan", c"off", || {
            let planned = pg_sys::SPI_plan_get_cached_plan(plan.1);
            pg_sys::ReleaseCachedPlan(planned, pg_sys::CurrentResourceOwner);
        });
        let status = pg_sys::SPI_execute_plan(plan.1, values.as_mut_ptr(), ptr::null(), false, 0);
        assert!(status >= 0, "SPI gave status {status}");
        let mut found = vec![false; count];
        if let Some(rows) = pg_sys::SPI_tuptable.as_ref() {
            for &tuple in std::slice::from_raw_parts(rows.vals, rows.numvals as usize) {
                if let Some(place) = Row::new(tuple, rows.tupdesc).get::<Option<i64>>(1) {
                    found[place as usize - 1] = true;
                }
            }
        }
        pg_sys::SPI_finish();
        if PLANS.with_borrow(|plans| plans.len() >= MAX_PLANS) {
            for (_, plan) in PLANS.take() {
                pg_sys::SPI_freeplan(plan);
            }
        }
        found
    }
}

/// A plan that goes back into the cache, after an error too.
struct Borrowed(String, pg_sys::SPIPlanPtr);

impl Drop for Borrowed {
    fn drop(&mut self) {
        PLANS.with_borrow_mut(|plans| plans.insert(std::mem::take(&mut self.0), self.1));
    }
}

/// When the client's present statement arrived.
pub fn statement_start() -> i64 {
    // SAFETY: reads the backend's state.
    unsafe { pg_sys::GetCurrentStatementStartTimestamp() }
}

impl Rows {
    /// As [`Rows::push`], and frees the values that it made, for results of any length.
    pub fn push_and_free(&self, row: &[&dyn ToSql]) {
        backend::check_for_interrupts();
        // SAFETY: the store copies the row into its own memory.
        unsafe { Scratch::new().run(|| self.push(row)) }
    }
}
