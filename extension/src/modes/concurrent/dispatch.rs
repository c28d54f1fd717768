//! Getting a key to its database's worker, and starting one where there is none.
//!
//! Nothing here needs to be reliable. A waiting caller asks again every few milliseconds, which
//! makes up for a key that was dropped and for a worker that died.

use std::cell::RefCell;

use serialno_core::{Key, Micros};

use super::memory::{self, Slot};
use super::roster::{Roster, State};
use crate::pg::backend;
use crate::pg::worker::{self, Latch, Launched};

thread_local! {
    /// The last worker that this backend launched, and its mark in the roster.
    static LAUNCHED: RefCell<Option<(State, Launched)>> = const { RefCell::new(None) };
}

/// Who will look at a stock.
pub enum Helper {
    /// This database's worker.
    Worker,
    /// The same, once other databases have had their turn. The line last moved at this time.
    InLine(Micros),
    Nobody,
}

/// Half of the server's worker slots, which leaves the rest to parallel queries and others.
fn limit() -> usize {
    worker::slots().div_ceil(2)
}

/// Has `key`'s stock refilled ahead of need, if a worker is there or can start at once.
pub fn ask_ahead(key: Key) {
    dispatch(key, None);
}

/// Has `key`'s stock looked at, for a caller that waits on `slot` and will ask again.
pub fn ask(key: Key, slot: Slot) -> Helper {
    dispatch(key, Some(slot))
}

fn dispatch(key: Key, waiting: Option<Slot>) -> Helper {
    let (database, now) = (backend::database(), memory::now());
    let mark = State::Starting { since: now };
    let in_line = waiting.map(|slot| State::InLine {
        asked: now,
        set: slot.set_number(),
    });
    let (state, launches) = memory::office().with(|office| {
        office.queue.push(database, key, now);
        let roster = &mut office.roster;
        roster.expire(now);
        let own = roster.get(database);
        if let Some(State::Starting { .. } | State::Running(_)) = own {
            return (own, false);
        }
        let ahead = roster.line().take_while(|&(other, _)| other != database);
        let launches = ahead.count() < roster.vacancies(limit()) && roster.set(database, mark);
        (None, launches)
    });
    match state {
        Some(State::Running(latch)) => latch.set(),
        Some(starting) if has_failed(starting) && unmark(starting) => return Helper::Nobody,
        Some(_) => {}
        None if launches && launch(mark) => {}
        None => return stand_in_line(launches.then_some(mark), in_line),
    }
    Helper::Worker
}

/// `failed` is the mark of a launch that found no free slot.
fn stand_in_line(failed: Option<State>, in_line: Option<State>) -> Helper {
    let (database, now) = (backend::database(), memory::now());
    memory::office().with(|office| {
        let roster = &mut office.roster;
        let own = roster.get(database);
        if own != failed && matches!(own, Some(State::Starting { .. } | State::Running(_))) {
            return Helper::Worker;
        }
        let has_hope = limit() > 0 && (failed.is_none() || roster.holds_a_slot(now));
        let Some(in_line) = in_line.filter(|_| has_hope) else {
            if let Some(mark) = failed {
                roster.remove(database, mark);
            }
            return Helper::Nobody;
        };
        roster.set(database, in_line);
        roster.running().take(1).for_each(Latch::set);
        Helper::InLine(roster.changed.unwrap_or(0))
    })
}

fn launch(mark: State) -> bool {
    let Some(launched) = worker::launch(memory::build()) else {
        return false;
    };
    let now = memory::now();
    memory::office().with(|office| office.roster.changed = Some(now));
    if let Some((_, earlier)) = LAUNCHED.replace(Some((mark, launched))) {
        earlier.forget();
    }
    true
}

fn has_failed(starting: State) -> bool {
    LAUNCHED.with_borrow(|launched| {
        launched
            .as_ref()
            .is_some_and(|(mark, launched)| *mark == starting && launched.has_stopped())
    })
}

fn unmark(state: State) -> bool {
    memory::office().with(|office| office.roster.remove(backend::database(), state))
}

/// Makes this process its database's worker. False if there is one already.
pub fn report_for_work() -> bool {
    let database = backend::database();
    memory::office().with(|office| {
        !matches!(office.roster.get(database), Some(State::Running(_)))
            && office.roster.set(database, State::Running(Latch::mine()))
    })
}

/// Gives up this worker's place, and wakes those who are next in line.
pub fn resign() {
    let now = memory::now();
    let next: Vec<_> = memory::office().with(|office| {
        let roster = &mut office.roster;
        leave(roster, now);
        roster.line().take(roster.vacancies(limit())).collect()
    });
    for (_, set) in next {
        memory::wake(set);
    }
}

fn leave(roster: &mut Roster, now: Micros) {
    if roster.remove(backend::database(), State::Running(Latch::mine())) {
        roster.changed = Some(now);
    }
}

/// How readily a worker leaves.
#[derive(Clone, Copy)]
pub struct Readiness {
    pub if_idle: bool,
    /// If another database stands in line.
    pub if_wanted: bool,
}

/// What a worker is to do next.
pub struct Work {
    pub keys: Vec<String>,
    /// Whether databases have lately had to take turns.
    pub crowded: bool,
}

/// Takes this database's keys. None if this worker is out.
pub fn take_work(leaves: Readiness) -> Option<Work> {
    let (database, now) = (backend::database(), memory::now());
    memory::office().with(|office| {
        let roster = &mut office.roster;
        roster.expire(now);
        let wanted = roster.line().next().is_some();
        if wanted {
            roster.note_making_way(now);
        }
        let keys = (!wanted || !leaves.if_wanted).then(|| office.queue.take_keys(database));
        let keys = keys.filter(|keys| !keys.is_empty() || !leaves.if_idle);
        if keys.is_none() {
            leave(roster, now);
        }
        Some(Work {
            keys: keys?,
            crowded: roster.is_crowded(now),
        })
    })
}
