//! The shared flush: commit, let the next caller in, and only then wait for the disk and the standbys.
//!
//! An ordinary commit holds the counter while it waits, so one key gets one number per flush. Here
//! the callers of one key share a flush. The client is still answered only after it, and whoever
//! builds on an unflushed counter commits later in the log, so that commit's flush covers both.
//! A standby gets the log in the same order.

use std::cell::Cell;

use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting};

use crate::pg::wal::{self, CommitLevel, Position};

static GROUP_COMMIT: GucSetting<bool> = GucSetting::<bool>::new(false);

#[derive(Clone, Copy)]
enum State {
    NoCounters,
    /// All of the transaction's log up to here is about counters.
    OnlyCounters(Position),
    OtherWritesToo,
    /// The commit will not wait, and this level must be put back.
    Committing(CommitLevel),
    FlushOwed,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::NoCounters) };
}

pub fn define_setting() {
    GucRegistry::define_bool_guc(
        c"serialno.group_commit",
        c"Lets transactions that take numbers and write other rows share a flush.",
        c"A commit is as durable as ever when it is acknowledged, but others can read its rows just before that.",
        &GROUP_COMMIT,
        GucContext::Userset,
        GucFlags::default(),
    );
}

/// Runs `write`, which touches nothing but counters.
pub fn counter_write<T>(write: impl FnOnce() -> T) -> T {
    reconsider();
    let only_counters = match STATE.get() {
        State::NoCounters => wal::last_write() == 0,
        State::OnlyCounters(end) => wal::last_write() == end,
        _ => false,
    };
    let result = write();
    STATE.set(match only_counters {
        true => State::OnlyCounters(wal::last_write()),
        false => State::OtherWritesToo,
    });
    result
}

/// For a transaction that nobody may build on before it is durable.
pub fn commit_ordinarily() {
    STATE.set(State::NoCounters);
}

pub fn before_commit() {
    let shared = match STATE.get() {
        State::OnlyCounters(end) if end == wal::last_write() => end != 0,
        State::OnlyCounters(_) | State::OtherWritesToo => GROUP_COMMIT.get(),
        _ => false,
    };
    let level = CommitLevel::current();
    if shared && level.can_wait_later() && !wal::has_remote_commits() {
        CommitLevel::OFF.impose();
        STATE.set(State::Committing(level));
    }
}

/// Goes back to an ordinary commit if another extension's callback does more after [`before_commit`].
#[inline]
pub fn reconsider() {
    if let State::Committing(level) = STATE.get() {
        level.impose();
        STATE.set(State::OtherWritesToo);
    }
}

pub fn transaction_ended(committed: bool) {
    if let State::Committing(level) = STATE.replace(State::NoCounters) {
        level.impose();
        if committed {
            STATE.set(State::FlushOwed);
        }
    }
}

/// The last step of a commit that runs before the client is answered.
pub fn locks_released() {
    if let State::FlushOwed = STATE.get() {
        STATE.set(State::NoCounters);
        wal::finish_last_commit();
    }
}
