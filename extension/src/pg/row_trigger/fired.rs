//! The rows that a trigger is called with, and the one that it returns.

use std::cell::{RefCell, RefMut};

use pgrx::pg_sys::submodules::htup;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, HeapTuple, Oid, TriggerData};
use serialno_core::{Result, Value};

use super::address::{Address, Tid, Writer};
use super::life::RowLife;
use crate::pg::any::Any;
use crate::pg::call::{Argument, Call, Output};
use crate::pg::condition::Compiled;
use crate::pg::relation::{Column, owned};
use crate::pg::site::Site;
use crate::pg::trigger::Trigger;

/// An INSERT or UPDATE of one row. `S` is what the function keeps for the length of a statement.
///
/// Every [`Column`] given to it must be of [`RowTrigger::table`].
pub struct RowTrigger<'a, S> {
    pub(super) data: &'a TriggerData,
    kept: &'a Kept<S>,
    memory: pg_sys::MemoryContext,
}

struct Kept<S> {
    state: RefCell<Option<S>>,
    conditions: RefCell<Vec<Option<Compiled>>>,
}

impl<S> Default for Kept<S> {
    fn default() -> Self {
        Self {
            state: RefCell::new(None),
            conditions: RefCell::default(),
        }
    }
}

/// The row that a BEFORE trigger lets through.
pub struct NewRow(HeapTuple);

/// The row before an UPDATE, or the one that is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

impl<'a, S: 'static> Argument<'a> for RowTrigger<'a, S> {
    #[inline]
    unsafe fn fetch(call: &mut Call<'a>, name: &str) -> Result<Self> {
        // SAFETY: `info` is the current call, of a trigger function.
        unsafe {
            let Trigger(data) = Trigger::fetch(call, name)?;
            let operation = data.tg_event & pg_sys::TRIGGER_EVENT_OPMASK;
            assert!(
                data.tg_event & pg_sys::TRIGGER_EVENT_ROW != 0
                    && operation != pg_sys::TRIGGER_EVENT_DELETE,
                "called for each row of an INSERT or UPDATE"
            );
            let kept = Site::fetch(call, name)?.kept;
            let memory = (*(*call.info).flinfo).fn_mcxt;
            Ok(Self { data, kept, memory })
        }
    }
}

impl<'a, S> RowTrigger<'a, S> {
    /// The table that holds the row: a partition, where the trigger is on its parent.
    #[inline]
    pub fn table(&self) -> Oid {
        // SAFETY: the relation is open during the call.
        unsafe { (*self.data.tg_relation).rd_id }
    }

    /// The trigger's first argument, or empty text.
    pub fn argument(&self) -> String {
        // SAFETY: the trigger has `tgnargs` C strings as arguments.
        unsafe {
            let trigger = &*self.data.tg_trigger;
            if trigger.tgnargs == 0 {
                String::new()
            } else {
                owned(*trigger.tgargs)
            }
        }
    }

    /// The statement's state, which `make` makes at its first row.
    #[inline]
    pub fn state(&self, make: impl FnOnce() -> Result<S>) -> Result<RefMut<'a, S>> {
        let mut state = self.kept.state.borrow_mut();
        if state.is_none() {
            *state = Some(make()?);
        }
        Ok(RefMut::map(state, |state| {
            state.as_mut().expect("just made")
        }))
    }

    #[inline]
    pub fn is_insert(&self) -> bool {
        self.data.tg_newtuple.is_null()
    }

    #[inline]
    fn new_tuple(&self) -> HeapTuple {
        if self.is_insert() {
            self.data.tg_trigtuple
        } else {
            self.data.tg_newtuple
        }
    }

    #[inline]
    pub(super) fn new_slot(&self) -> *mut pg_sys::TupleTableSlot {
        match self.is_insert() {
            true => self.data.tg_trigslot,
            false => self.data.tg_newslot,
        }
    }

    #[inline]
    fn tuple(&self, side: Side) -> Option<HeapTuple> {
        match side {
            Side::Old => (!self.is_insert()).then_some(self.data.tg_trigtuple),
            Side::New => Some(self.new_tuple()),
        }
    }

    /// None for a null, and for the old row of an INSERT.
    #[inline]
    pub fn value(&self, side: Side, column: &Column) -> Option<Any<'a>> {
        let tuple = self.tuple(side)?;
        // It raises no error for a column of the table, so it needs no guard.
        unsafe extern "C" {
            fn SPI_getbinval(
                tuple: HeapTuple,
                columns: pg_sys::TupleDesc,
                column: i32,
                is_null: *mut bool,
            ) -> Datum;
        }
        let mut is_null = false;
        // SAFETY: the column is this table's, and the tuple outlives the call.
        unsafe {
            let datum = SPI_getbinval(
                tuple,
                (*self.data.tg_relation).rd_att,
                column.number.into(),
                &raw mut is_null,
            );
            (!is_null).then(|| Any::new(datum, column.kind))
        }
    }

    /// Whether the row meets the statement's condition number `index`.
    pub fn meets(&self, side: Side, index: usize, condition: &str, author: Oid) -> Result<bool> {
        let mut conditions = self.kept.conditions.borrow_mut();
        let len = conditions.len().max(index + 1);
        conditions.resize_with(len, || None);
        let row = match side {
            Side::Old => self.data.tg_trigslot,
            Side::New => self.new_slot(),
        };
        // SAFETY: a condition is compiled for this table, in the memory that `kept` goes with.
        unsafe {
            let compiled = match &mut conditions[index] {
                Some(compiled) => compiled,
                empty => {
                    let before = pg_sys::MemoryContextSwitchTo(self.memory);
                    let compiled = Compiled::new(self.table(), condition, author);
                    pg_sys::MemoryContextSwitchTo(before);
                    empty.insert(compiled?)
                }
            };
            Ok(compiled.holds(row))
        }
    }

    #[inline]
    pub fn unchanged(&self) -> NewRow {
        NewRow(self.new_tuple())
    }

    /// The new row with `value` in `column`.
    #[inline]
    pub fn with_value(&self, column: &Column, value: Option<Value>) -> NewRow {
        self.with_datum(column, value.map(|value| column.datum(value)))
    }

    /// The new row with the old row's value in `column`.
    pub fn with_old_value(&self, column: &Column) -> NewRow {
        self.with_datum(
            column,
            self.value(Side::Old, column).map(|value| value.datum),
        )
    }

    #[inline]
    fn with_datum(&self, column: &Column, datum: Option<Datum>) -> NewRow {
        let (mut number, mut is_null) = (column.number.into(), datum.is_none());
        let mut datum = datum.unwrap_or(Datum::null());
        // SAFETY: the datum has the column's type, and the copy is in the row's memory context.
        NewRow(unsafe {
            let columns = (*self.data.tg_relation).rd_att;
            pg_sys::heap_modify_tuple_by_cols(
                self.new_tuple(),
                columns,
                1,
                &raw mut number,
                &raw mut datum,
                &raw mut is_null,
            )
        })
    }

    /// In a BEFORE trigger, the time that the statement spends on this row.
    #[inline]
    pub fn life(&self) -> RowLife {
        RowLife::current()
    }

    /// Where the row was before an UPDATE, and who wrote it there.
    #[inline]
    pub fn old_version(&self) -> Option<(Address, Writer)> {
        let tuple = self.tuple(Side::Old)?;
        // SAFETY: the tuple outlives the call.
        let writer = unsafe { htup::HeapTupleHeaderGetXmin((*tuple).t_data) };
        Some((self.address(tuple), Writer(writer)))
    }

    /// In an AFTER trigger, where the row is.
    pub fn new_address(&self) -> Address {
        self.address(self.new_tuple())
    }

    #[inline]
    fn address(&self, tuple: HeapTuple) -> Address {
        Address {
            table: self.table(),
            // SAFETY: the tuple outlives the call.
            tid: Tid::new(unsafe { (*tuple).t_self }),
        }
    }
}

impl Output for NewRow {
    #[inline]
    unsafe fn finish(self, _: FunctionCallInfo) -> Datum {
        self.0.into()
    }
}
