//! What happens as statements, subtransactions and transactions begin and end, and the worker's start.

use serialno_core::Result;

use crate::manage::columns::{commit, flight, pending, settings};
use crate::modes::concurrent::worker;
use crate::pg::backend::{SubTransactionId, TOP_LEVEL};
use crate::pg::hooks::{Events, on_load};
use crate::pg::row_trigger::RowLife;
use crate::pg::worker::worker_main;
use crate::pg::{deadlock, memory};
use crate::store::sources::survey;
use crate::store::{flush, held, locks};

on_load!(Hooks);
worker_main!(worker::main);

struct Hooks;

impl Events for Hooks {
    fn loaded() {
        flush::define_setting();
        settings::define();
    }

    #[inline]
    fn statement_starts() -> Result<()> {
        deadlock::resume();
        flush::reconsider();
        held::settle()
    }

    fn subtransaction_started() {
        held::subtransaction_started();
    }

    fn subtransaction_committed(parent: SubTransactionId) {
        held::subtransaction_committed(parent);
    }

    fn subtransaction_aborted(id: SubTransactionId) {
        held::subtransaction_aborted(id);
        locks::released_from(id);
        RowLife::end_from(id);
        survey::forget();
    }

    fn before_prepare() -> Result<()> {
        commit::require_all_numbered()?;
        held::settle_for_good()
    }

    fn before_commit() -> Result<()> {
        commit::require_all_numbered()?;
        held::settle_for_good()?;
        flush::before_commit();
        Ok(())
    }

    fn transaction_ended(committed: bool) {
        flush::transaction_ended(committed);
        held::transaction_ended();
        locks::released_from(TOP_LEVEL);
        RowLife::end_from(TOP_LEVEL);
        survey::forget();
        flight::clear();
        pending::clear();
    }

    fn locks_released() {
        flush::locks_released();
        memory::give_back();
    }
}
