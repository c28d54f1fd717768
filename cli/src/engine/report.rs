//! What an engine tells the commands.

use serde::{Serialize, Serializer};
use serialno_core::plan::Notice;
use serialno_core::{Problem, Source};

use crate::error::Result;
use crate::output::counted;

/// Takes rows one at a time, so that no command holds them all.
pub type Each<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

/// What is installed, and what `migrate` would add.
#[derive(Default)]
pub struct Status {
    pub applied: Vec<String>,
    pub pending: Vec<String>,
    pub notes: Vec<String>,
    /// A script for the engine's own client that does what is pending.
    pub sql: String,
}

/// What a command has changed so far, and what its user should know.
#[derive(Default)]
pub struct Progress {
    pub changes: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct CounterRow {
    pub key: String,
    /// None where no series governs the key.
    pub series: Option<String>,
    pub scope: Option<String>,
    pub period: Option<String>,
    pub mode: String,
    pub last: i64,
    /// How many numbers come before it wraps or is used up.
    pub remaining: Option<i64>,
}

/// A line of an audit.
#[derive(Serialize)]
pub struct Finding {
    pub key: String,
    #[serde(serialize_with = "by_name")]
    pub problem: Problem,
    /// None for rows that have no number.
    pub first: Option<i64>,
    pub last: Option<i64>,
    /// How many numbers, or for a repeat how many rows.
    pub count: i64,
    /// Why the numbers are void.
    pub reason: Option<String>,
}

impl From<serialno_core::Finding<'_>> for Finding {
    fn from(found: serialno_core::Finding) -> Self {
        let (first, last) = found.numbers.unzip();
        Self {
            key: found.key.to_owned(),
            problem: found.problem,
            first,
            last,
            count: found.count.try_into().unwrap_or(i64::MAX),
            reason: found.reason.map(str::to_owned),
        }
    }
}

fn by_name<S: Serializer>(
    problem: &Problem,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(problem.as_str())
}

/// Something that `check` finds wrong.
pub struct Fault {
    pub subject: String,
    /// One word, for scripts.
    pub status: &'static str,
    pub detail: String,
}

impl Fault {
    /// Something that `migrate` has yet to do.
    pub fn pending(what: &str) -> Self {
        Self::new(what, "pending", "run `serialno migrate`")
    }

    pub fn new(
        subject: impl Into<String>,
        status: &'static str,
        detail: impl Into<String>,
    ) -> Self {
        Self {
            subject: subject.into(),
            status,
            detail: detail.into(),
        }
    }
}

impl Progress {
    pub(super) fn note(&mut self, Notice { message, hint }: Notice) {
        self.notes.push(format!("{message}. {hint}"));
    }

    pub(super) fn note_leftovers<'a>(&mut self, leftovers: impl Iterator<Item = &'a Source>) {
        self.notes.extend(leftovers.map(|source| {
            let role = match source.attached {
                true => "attached to",
                false => "a source of",
            };
            let series = &source.series;
            format!("{source} stays {role} series \"{series}\". --prune ends that.")
        }));
    }

    /// Records that `count` counters, if any, have caught up with their sources.
    pub(super) fn caught_up(&mut self, series: &str, count: u64) {
        let counters = counted(count, "counter");
        self.changes.extend((count > 0).then(|| {
            format!("move {counters} of series \"{series}\" past the numbers in its sources")
        }));
    }
}
