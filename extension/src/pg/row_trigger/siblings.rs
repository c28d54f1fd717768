//! The other triggers of a table, and queueing a deferred one behind them.

use std::ffi::CStr;
use std::{ptr, slice};

use pgrx::pg_sys::{self, Oid, Trigger};

use super::address::Tid;
use super::fired::RowTrigger;

/// Which of a table's other triggers will see a row after the one that is running.
#[derive(Clone, Copy, Default)]
pub struct Siblings {
    /// A BEFORE trigger with another function, which may change the row.
    pub later_stranger: bool,
    /// An AFTER trigger with the same argument.
    pub after: bool,
    /// That trigger has a WHEN.
    pub after_when: bool,
    /// A deferrable trigger with the same argument.
    pub deferred: bool,
}

/// One firing of a deferred trigger, as for an INSERT.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Firing(Oid, Tid);

fn has_type(trigger: &Trigger, flags: u32) -> bool {
    u32::from(trigger.tgtype.cast_unsigned()) & flags == flags
}

fn fires(trigger: &Trigger) -> bool {
    // SAFETY: only this thread writes the setting.
    let role = unsafe { pg_sys::SessionReplicationRole }.cast_unsigned();
    let is_replica = role == pg_sys::SESSION_REPLICATION_ROLE_REPLICA;
    match trigger.tgenabled as u8 {
        pg_sys::TRIGGER_FIRES_ALWAYS => true,
        pg_sys::TRIGGER_FIRES_ON_ORIGIN => !is_replica,
        pg_sys::TRIGGER_FIRES_ON_REPLICA => is_replica,
        _ => false,
    }
}

impl<S> RowTrigger<'_, S> {
    pub fn siblings(&self) -> Siblings {
        let on_every_row =
            pg_sys::TRIGGER_TYPE_ROW | pg_sys::TRIGGER_TYPE_INSERT | pg_sys::TRIGGER_TYPE_UPDATE;
        let mut siblings = Siblings::default();
        // SAFETY: the relation is open, and nothing here rebuilds its description. That has no
        // triggers if the statement has dropped them. Names and arguments are C strings.
        unsafe {
            let argument = |it: &Trigger| (it.tgnargs > 0).then(|| CStr::from_ptr(*it.tgargs));
            let own = &*self.data.tg_trigger;
            let Some(all) = (*self.data.tg_relation).trigdesc.as_ref() else {
                return siblings;
            };
            let all = slice::from_raw_parts(all.triggers, all.numtriggers as usize);
            for trigger in all.iter().filter(|trigger| fires(trigger)) {
                if has_type(trigger, pg_sys::TRIGGER_TYPE_BEFORE) {
                    siblings.later_stranger |= has_type(trigger, pg_sys::TRIGGER_TYPE_ROW)
                        && trigger.tgfoid != own.tgfoid
                        && CStr::from_ptr(trigger.tgname) > CStr::from_ptr(own.tgname);
                } else if has_type(trigger, on_every_row) && argument(trigger) == argument(own) {
                    siblings.deferred |= trigger.tgdeferrable;
                    siblings.after |= !trigger.tgdeferrable;
                    siblings.after_when |= !trigger.tgdeferrable && !trigger.tgqual.is_null();
                }
            }
        }
        siblings
    }

    /// This firing of an AFTER trigger, if it is for an INSERT.
    pub fn firing(&self) -> Option<Firing> {
        self.is_insert().then(|| self.next_firing())
    }

    /// The firing that [`RowTrigger::fire_again`] would cause.
    pub fn next_firing(&self) -> Firing {
        // SAFETY: the trigger outlives the call.
        let trigger = unsafe { (*self.data.tg_trigger).tgoid };
        Firing(trigger, self.new_address().tid)
    }

    /// Has this AFTER trigger fire for its row once more: behind all that are queued if it is
    /// deferred, and otherwise now.
    pub fn fire_again(&self) {
        // SAFETY: the steps of an INSERT's AFTER triggers, on a description of the table that lists
        // only this one. The slot holds the stored row, and the rest goes with the executor's state.
        unsafe {
            let state = pg_sys::CreateExecutorState();
            let before = pg_sys::MemoryContextSwitchTo((*state).es_query_cxt);
            let mut table = pg_sys::ResultRelInfo::default();
            pg_sys::InitResultRelInfo(&mut table, self.data.tg_relation, 0, ptr::null_mut(), 0);
            let triggers = &mut *table.ri_TrigDesc;
            (triggers.triggers, triggers.numtriggers) = (self.data.tg_trigger, 1);
            pg_sys::AfterTriggerBeginQuery();
            let (no_indexes, no_capture) = (ptr::null_mut(), ptr::null_mut());
            pg_sys::ExecARInsertTriggers(
                state,
                &mut table,
                self.new_slot(),
                no_indexes,
                no_capture,
            );
            pg_sys::AfterTriggerEndQuery(state);
            pg_sys::MemoryContextSwitchTo(before);
            pg_sys::ExecCloseResultRelations(state);
            pg_sys::ExecResetTupleTable((*state).es_tupleTable, false);
            pg_sys::FreeExecutorState(state);
        }
    }
}
