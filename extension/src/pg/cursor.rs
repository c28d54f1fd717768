//! Reading any number of rows in bounded memory, and statements that are planned once.

use std::cell::RefCell;
use std::ptr;

use foldhash::HashMap;
use pgrx::pg_sys::{self, Datum, Oid};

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

/// Hands each row of a query with three columns to `visit`.
pub fn stream(sql: &str, arguments: &[&dyn ToSql], mut visit: impl FnMut([Option<Any>; 3])) {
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
            true,
            pg_sys::CURSOR_OPT_NO_SCROLL.cast_signed(),
        );
        let columns = (*cursor).tupDesc;
        assert_eq!((*columns).natts, 3);
        let kinds = [1, 2, 3].map(|column| Kind::of(pg_sys::SPI_gettypeid(columns, column)));
        let scratch = Scratch::new();
        loop {
            pg_sys::SPI_cursor_fetch(cursor, true, BATCH);
            let batch = pg_sys::SPI_tuptable;
            let count = (*batch).numvals as usize;
            scratch.run(|| {
                let (mut datums, mut nulls) = ([Datum::null(); 3], [true; 3]);
                for &tuple in std::slice::from_raw_parts((*batch).vals, count) {
                    pg_sys::heap_deform_tuple(
                        tuple,
                        columns,
                        datums.as_mut_ptr(),
                        nulls.as_mut_ptr(),
                    );
                    visit([0, 1, 2].map(|i| (!nulls[i]).then(|| Any::new(datums[i], kinds[i]))));
                }
            });
            pg_sys::SPI_freetuptable(batch);
            if count < BATCH as usize {
                break;
            }
        }
        drop(scratch);
        pg_sys::SPI_cursor_close(cursor);
        pg_sys::SPI_finish();
    }
}

/// Runs a statement on one row, found by `ctid`. True if it returns exactly one row, holding true.
pub fn on_one_row(sql: &str, arguments: &[&dyn ToSql]) -> bool {
    // SAFETY: the statement's casts fix the types of its arguments. A plan is out of the cache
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
        let rows = pg_sys::SPI_tuptable
            .as_ref()
            .filter(|rows| rows.numvals == 1);
        let found = rows.and_then(|rows| Row::new(*rows.vals, rows.tupdesc).get(1));
        pg_sys::SPI_finish();
        if PLANS.with_borrow(|plans| plans.len() >= MAX_PLANS) {
            for (_, plan) in PLANS.take() {
                pg_sys::SPI_freeplan(plan);
            }
        }
        found == Some(true)
    }
}

/// A plan that goes back into the cache, after an error too.
struct Borrowed(String, pg_sys::SPIPlanPtr);

impl Drop for Borrowed {
    fn drop(&mut self) {
        PLANS.with_borrow_mut(|plans| plans.insert(std::mem::take(&mut self.0), self.1));
    }
}

impl Rows {
    /// As [`Rows::push`], and frees the values that it made, for results of any length.
    pub fn push_and_free(&self, row: &[&dyn ToSql]) {
        backend::check_for_interrupts();
        // SAFETY: the store copies the row into its own memory.
        unsafe { Scratch::new().run(|| self.push(row)) }
    }
}
