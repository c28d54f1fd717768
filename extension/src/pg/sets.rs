//! Functions that return sets.

use std::ptr;

use pgrx::pg_sys::{self, Datum, ExprDoneCond, FunctionCallInfo, ReturnSetInfo};
use serialno_core::{Result, Run};

use super::call::{Argument, Call, Output};
use super::datum::ToSql;

/// A run is returned as `setof bigint`, a row at a time, so its length costs no memory.
impl Output for Run {
    #[inline]
    unsafe fn resume(info: FunctionCallInfo) -> Option<Datum> {
        // SAFETY: `fn_extra` is null, or the state that `finish` left there.
        unsafe {
            let state = (*(*info).flinfo)
                .fn_extra
                .cast::<pg_sys::FuncCallContext>()
                .as_mut()?;
            let run = &mut *state.user_fctx.cast::<Self>();
            let result = (*info).resultinfo.cast::<ReturnSetInfo>();
            if run.is_empty() {
                pg_sys::end_MultiFuncCall(info, state);
                (*result).isDone = ExprDoneCond::ExprEndResult;
                (*info).isnull = true;
                return Some(Datum::null());
            }
            (*result).isDone = ExprDoneCond::ExprMultipleResult;
            Some(run.split_front(1).first().into())
        }
    }

    unsafe fn finish(self, info: FunctionCallInfo) -> Datum {
        // SAFETY: `init_MultiFuncCall` checks that a set is expected. A run has no destructor, and
        // its memory lasts until the set ends.
        unsafe {
            let state = pg_sys::init_MultiFuncCall(info);
            let run = pg_sys::MemoryContextAlloc((*state).multi_call_memory_ctx, size_of::<Self>());
            run.cast::<Self>().write(self);
            (*state).user_fctx = run;
            Self::resume(info).expect("the state is set")
        }
    }
}

/// The result of a function that `RETURNS TABLE`, which spills to disk past `work_mem`.
///
/// Take it as a last argument that SQL does not declare, and return `()`.
pub struct Rows {
    store: *mut pg_sys::Tuplestorestate,
    columns: pg_sys::TupleDesc,
    types: Vec<pg_sys::Oid>,
}

impl Argument<'_> for Rows {
    unsafe fn fetch(call: &mut Call<'_>, _: &str) -> Result<Self> {
        use pg_sys::SetFunctionReturnMode::{SFRM_Materialize, SFRM_Materialize_Random};
        // SAFETY: the function returns a set, so `resultinfo` is a `ReturnSetInfo` or null. The
        // store and its description are made in the query's memory, as the executor requires.
        unsafe {
            let result = (*call.info).resultinfo.cast::<ReturnSetInfo>().as_mut();
            let result = result.expect("called where a set is expected");
            let allowed = |mode| result.allowedModes.cast_unsigned() & mode != 0;
            assert!(
                allowed(SFRM_Materialize),
                "called where a table is expected"
            );

            let before = pg_sys::MemoryContextSwitchTo((*result.econtext).ecxt_per_query_memory);
            let mut columns = ptr::null_mut();
            pg_sys::get_call_result_type(call.info, ptr::null_mut(), &mut columns);
            assert!(!columns.is_null(), "declared with two or more columns");
            let store = pg_sys::tuplestore_begin_heap(
                allowed(SFRM_Materialize_Random),
                false,
                pg_sys::work_mem,
            );
            pg_sys::MemoryContextSwitchTo(before);

            result.returnMode = SFRM_Materialize;
            result.setResult = store;
            result.setDesc = columns;
            let types = (1..=(*columns).natts).map(|column| pg_sys::SPI_gettypeid(columns, column));
            Ok(Self {
                store,
                columns,
                types: types.collect(),
            })
        }
    }
}

impl Rows {
    pub fn push(&self, row: &[&dyn ToSql]) {
        let types = row.iter().map(|value| value.sql_type());
        assert!(
            types.eq(self.types.iter().copied()),
            "a row has the declared types"
        );
        let (mut values, mut nulls): (Vec<_>, Vec<_>) = row
            .iter()
            .map(|value| value.to_datum())
            .map(|datum| (datum.unwrap_or(Datum::null()), datum.is_none()))
            .unzip();
        // SAFETY: there is one value of the right type for each column.
        unsafe {
            pg_sys::tuplestore_putvalues(
                self.store,
                self.columns,
                values.as_mut_ptr(),
                nulls.as_mut_ptr(),
            )
        }
    }
}
