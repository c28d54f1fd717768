//! What the commands need from a database, whichever engine it runs on.

mod mysql;
mod postgres;

use std::time::Duration;

use async_trait::async_trait;
use serde::Serialize;
use serialno_core::{Count, Counter, Key};

use crate::args::{ApplyOptions, Common, Routines};
use crate::catalog::{Catalog, Source};
use crate::error::{Error, ErrorKind, Result, USE_PRIMARY};
use crate::file::Wanted;
use crate::patience::retry;
use crate::target::{Family, Target};

const PAGE: u32 = 10_000;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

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

#[derive(Serialize)]
pub struct Finding {
    pub key: String,
    /// `gap`, `repeat` or `ahead`.
    pub problem: String,
    pub first: i64,
    pub last: i64,
    /// How many numbers, or for a repeat how many rows.
    pub count: i64,
}

pub struct Fault {
    pub subject: String,
    /// One word, for scripts.
    pub status: &'static str,
    pub detail: String,
}

/// Takes rows one at a time, so that no command holds them all.
pub type Each<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

#[async_trait(?Send)]
pub trait Engine {
    async fn status(&mut self, routines: Routines) -> Result<Status>;

    async fn migrate(&mut self, routines: Routines, done: &mut Progress) -> Result<()>;

    async fn apply(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<()>;

    async fn next(&mut self, key: Key<'_>, count: Count) -> Result<Vec<i64>>;

    /// Every counter, or those under the name `series`, in the order of their keys.
    async fn counters(&mut self, series: Option<&str>, each: Each<'_, CounterRow>) -> Result<()>;

    /// Returns the counter's last number afterwards, if it has one.
    async fn advance(&mut self, key: Key<'_>, last: i64) -> Result<Option<i64>>;

    async fn skip(&mut self, n: i64, series: Option<&str>) -> Result<()>;

    async fn audit(&mut self, series: &str, each: Each<'_, Finding>) -> Result<()>;

    /// The series, with the built-in one, their sources, and Redis where this user may see it.
    async fn catalog(&mut self) -> Result<Catalog>;

    /// Up to [`PAGE`] rows of the `sequence` table, from the first or from the one after a key.
    async fn stored_counters(&mut self, after: Option<&str>) -> Result<Vec<(String, Counter)>>;

    /// Stores each counter, unless this database's is further already.
    async fn raise_counters(&mut self, counters: &[(String, Counter)]) -> Result<()>;

    /// What is wrong that only this engine can get wrong.
    async fn faults(&mut self, catalog: &Catalog) -> Result<Vec<Fault>>;

    fn is_gapless_only(&self) -> bool;

    fn is_read_only(&self) -> bool;
}

pub async fn connect(url: &str, access: Access, common: &Common) -> Result<Box<dyn Engine>> {
    let target = Target::parse(url)?;
    let open = async || {
        let (url, lock_timeout) = (&target.url, common.lock_timeout);
        Ok::<Box<dyn Engine>, Error>(match target.family {
            Family::MySql => Box::new(mysql::MySql::connect(url, lock_timeout).await?),
            Family::Postgres => Box::new(postgres::Postgres::connect(url, lock_timeout).await?),
        })
    };
    let attempt = async || match tokio::time::timeout(CONNECT_TIMEOUT, open()).await {
        Ok(result) => result,
        Err(_) => Err(Error::unreachable("the server does not answer")),
    };
    let engine = retry(ErrorKind::Unreachable, common.wait, attempt).await;
    let engine =
        engine.map_err(|error| error.during(format_args!("cannot connect to {target}")))?;
    // MySQL would let an administrator write to a replica, which then drifts from its primary.
    if access == Access::Write && engine.is_read_only() {
        let message = format!("{target} is read-only, as a replica is");
        return Err(Error::new(message, USE_PRIMARY));
    }
    Ok(engine)
}

impl Access {
    pub fn write_unless(dry_run: bool) -> Self {
        if dry_run { Self::Read } else { Self::Write }
    }
}

impl Fault {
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
    fn note_leftovers<'a>(&mut self, leftovers: impl Iterator<Item = &'a Source>) {
        self.notes.extend(leftovers.map(|source| {
            let role = if source.attached {
                "attached to"
            } else {
                "a source of"
            };
            format!(
                "{source} stays {role} series \"{}\". --prune ends that.",
                source.series
            )
        }));
    }
}
