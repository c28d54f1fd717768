//! Which databases have a worker, and which stand in line for one.
//!
//! Workers are few, so that parallel queries get theirs. Where more databases need one they take
//! turns, in the order in which they asked.

use pgrx::pg_sys::Oid;
use serialno_core::Micros;

use crate::pg::worker::Latch;

const PLACES: usize = 1024;
/// A worker has started, or has freed its slot on leaving, within this time.
const CHANGEOVER: Micros = 1_000_000;
/// A database loses its place in line if no caller has asked for this long.
const SILENCE: Micros = 500_000;
/// How long after a worker had to make way the server counts as crowded.
const CROWDED: Micros = 10_000_000;

#[derive(Clone, Copy)]
pub struct Roster {
    /// In the order of arrival.
    places: [(Oid, State); PLACES],
    len: usize,
    /// When a worker was last launched, or left.
    pub changed: Option<Micros>,
    made_way: Option<Micros>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// A caller asked at this time, and sleeps on this set of stocks.
    InLine {
        asked: Micros,
        set: usize,
    },
    Starting {
        since: Micros,
    },
    Running(Latch),
}

impl Roster {
    pub const EMPTY: Self = Self {
        places: [(Oid::INVALID, State::Starting { since: 0 }); _],
        len: 0,
        changed: None,
        made_way: None,
    };

    /// Drops the callers that gave up and the workers that never reported.
    pub fn expire(&mut self, now: Micros) {
        self.remove_if(|_, state| match state {
            State::InLine { asked, .. } => now > asked + SILENCE,
            State::Starting { since } => now > since + CHANGEOVER,
            State::Running(_) => false,
        });
    }

    pub fn get(&self, database: Oid) -> Option<State> {
        Some(self.places[self.position(database)?].1)
    }

    /// A database keeps its place. False if it has none and there is no room.
    pub fn set(&mut self, database: Oid, state: State) -> bool {
        let index = self.position(database).unwrap_or(self.len);
        let Some(place) = self.places.get_mut(index) else {
            return false;
        };
        *place = (database, state);
        self.len = self.len.max(index + 1);
        true
    }

    pub fn remove(&mut self, database: Oid, state: State) -> bool {
        self.remove_if(|other, its| (other, its) == (database, state))
    }

    /// The databases in line, each with the set that its caller sleeps on.
    pub fn line(&self) -> impl Iterator<Item = (Oid, usize)> {
        self.taken().filter_map(|(database, state)| match state {
            State::InLine { set, .. } => Some((database, set)),
            _ => None,
        })
    }

    /// How many more workers may start, with `limit` in all.
    pub fn vacancies(&self, limit: usize) -> usize {
        limit.saturating_sub(self.len - self.line().count())
    }

    /// The workers, from the one whose database came first.
    pub fn running(&self) -> impl Iterator<Item = Latch> {
        self.taken().filter_map(|(_, state)| match state {
            State::Running(latch) => Some(latch),
            _ => None,
        })
    }

    /// Whether a worker slot is ours to pass on.
    pub fn holds_a_slot(&self, now: Micros) -> bool {
        self.running().next().is_some() || self.changed.is_some_and(|at| now < at + CHANGEOVER)
    }

    pub fn note_making_way(&mut self, now: Micros) {
        self.made_way = Some(now);
    }

    pub fn is_crowded(&self, now: Micros) -> bool {
        self.made_way.is_some_and(|at| now < at + CROWDED)
    }

    fn taken(&self) -> impl Iterator<Item = (Oid, State)> {
        self.places[..self.len].iter().copied()
    }

    fn position(&self, database: Oid) -> Option<usize> {
        self.taken().position(|(other, _)| other == database)
    }

    fn remove_if(&mut self, doomed: impl Fn(Oid, State) -> bool) -> bool {
        let mut kept = 0;
        for index in 0..self.len {
            let (database, state) = self.places[index];
            if !doomed(database, state) {
                self.places[kept] = (database, state);
                kept += 1;
            }
        }
        std::mem::replace(&mut self.len, kept) != kept
    }
}
