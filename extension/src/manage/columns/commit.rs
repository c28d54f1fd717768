//! Numbering rows at commit.
//!
//! A deferred trigger is shown one row at a time, but counters must be locked in one order or two
//! commits could deadlock. So rows are noted as they are written, and one firing numbers them all.
//! That firing is queued behind the other deferred work, which may wait for a transaction that in
//! turn wants the counters.

use std::cell::Cell;

use serialno_core::Result;
use serialno_core::plan::RowRefusal;

use super::pending;
use super::settings::refuse;
use super::write::{self, Order};
use crate::pg::backend;
use crate::pg::row_trigger::RowTrigger;
use crate::store::sources::registry::find_table;

thread_local! {
    /// Under SET CONSTRAINTS IMMEDIATE, the updates made here fire the deferred trigger at once.
    static NUMBERING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps [`NUMBERING`] set until it is dropped, which an error does too.
struct Numbering;

impl Drop for Numbering {
    fn drop(&mut self) {
        NUMBERING.set(false);
    }
}

/// The deferred trigger.
#[inline]
pub fn fire(fired: &RowTrigger<()>) -> Result<()> {
    match pending::awaited() {
        _ if NUMBERING.get() => {}
        Some(awaited) if fired.firing() == Some(awaited) => {
            pending::set_awaited(None);
            number_all()?;
        }
        None if pending::first().is_some() => {
            pending::set_awaited(Some(fired.next_firing()));
            fired.fire_again();
        }
        _ => {}
    }
    Ok(())
}

/// Numbers every row that is waiting.
pub fn number_all() -> Result<()> {
    if NUMBERING.replace(true) {
        return Ok(());
    }
    let _numbering = Numbering;
    while pending::first().is_some() {
        write::number(pending::claim()?, Order::OfDates)?;
    }
    if backend::subtransaction() == backend::TOP_LEVEL {
        pending::clear();
    }
    Ok(())
}

/// Refuses a commit that would leave a waiting row without a number, as when its trigger was dropped.
#[inline]
pub fn require_all_numbered() -> Result<()> {
    let Some(version) = pending::first() else {
        return Ok(());
    };
    let source = version
        .document
        .record
        .on(&find_table(version.address.table)?);
    Err(refuse(&source, RowRefusal::NotKept))
}
