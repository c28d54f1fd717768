//! What the clients were told, and what a database holds at the end.

use crate::work::Draw;
use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Committed,
    RolledBack,
    /// The commit was sent, and no answer says whether it happened.
    Unknown,
}

/// One transaction, with the statements that were sent.
#[derive(Clone, Debug)]
pub struct Entry {
    pub began: Duration,
    /// After a lost connection, this is when its session was known to be gone from the server.
    pub ended: Duration,
    pub outcome: Outcome,
    pub draws: Vec<Draw>,
    /// An error or an answer that no fault accounts for.
    pub surprise: Option<String>,
    /// An error that a fault or the manual accounts for.
    pub excused: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    /// The highest number that each counter has issued or reserved, by key.
    pub counters: HashMap<String, i64>,
    /// The numbers in the rows of each draw. None for a row without one.
    pub rows: HashMap<u64, Vec<Option<i64>>>,
}

impl Entry {
    /// How many numbers the client was told are committed.
    pub fn acknowledged(&self) -> u64 {
        let kept = |draw: &&Draw| self.outcome == Outcome::Committed && !draw.undone;
        self.draws
            .iter()
            .filter(kept)
            .map(|draw| draw.count as u64)
            .sum()
    }
}

/// The time on the one clock that clients and faults share.
pub fn now() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
