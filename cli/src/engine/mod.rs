//! What the commands need from a database, whichever edition it has.
//!
//! `extension` calls the extension's functions. `sql` does the work itself, for both SQL editions.
//! The other modules serve the two alike.

mod backfill;
pub mod calls;
mod edition;
mod extension;
mod postgres;
pub mod records;
mod report;
mod sql;
mod stored;
pub mod tables;

use serialno_core::{Count, Counter, Edition, Key};

pub use backfill::{Backfill, Batches};
pub use report::{CounterRow, Each, Fault, Finding, Progress, Status};

use self::calls::Document;
use self::tables::Described;
use crate::args::{self, ApplyOptions, Common, Routines, Server};
use crate::catalog::Catalog;
use crate::connection::{Connection, Family, Target};
use crate::error::{Error, ErrorKind, Result, USE_PRIMARY};
use crate::file::Wanted;
use crate::patience::retry;

const PAGE: u32 = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

pub trait Engine: Send {
    fn edition(&self) -> Edition;

    /// The connection, for what every edition keeps or offers alike.
    fn connection(&mut self) -> Result<&mut Connection>;

    fn status(&mut self, routines: Routines) -> Result<Status>;

    fn migrate(&mut self, routines: Routines, done: &mut Progress) -> Result<()>;

    fn apply(&mut self, wanted: Wanted, args: &ApplyOptions, done: &mut Progress) -> Result<()>;

    /// What `apply` would do, as a script for any database with the same tables and definitions.
    fn script(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<String>;

    fn next(&mut self, key: Key, count: Count) -> Result<Vec<i64>>;

    fn next_numbers(&mut self, document: Document, count: Count) -> Result<Vec<String>>;

    /// Every counter, or those under the name `series`, in the order of their keys.
    fn counters(&mut self, series: Option<&str>, each: Each<CounterRow>) -> Result<()>;

    /// Returns the counter's last number afterwards, if it has one.
    fn advance(&mut self, key: Key, last: i64) -> Result<Option<i64>>;

    fn skip(&mut self, n: u64, series: Option<&str>) -> Result<()>;

    /// Returns how many counters it moved or created.
    fn sync(&mut self, series: &str, scope: Option<&str>) -> Result<u64>;

    fn backfill(&mut self, asked: Backfill, batches: &mut Batches) -> Result<()>;

    /// Returns the counter's last number afterwards, if there is such a counter.
    fn rewind(&mut self, key: Key) -> Result<Option<i64>>;

    fn void(&mut self, key: Key, first: i64, last: i64, reason: &str) -> Result<()>;

    /// Returns how many counters it removed.
    fn forget_scope(&mut self, series: &str, scope: &str) -> Result<u64>;

    /// One of the application's tables, if it exists.
    fn describe(&mut self, table: &str) -> Result<Option<Described>>;

    /// `catalog` is this database's.
    fn audit(&mut self, catalog: &Catalog, series: &str, each: Each<Finding>) -> Result<()>;

    /// The series, with the built-in one, their sources, and Redis where this user may see it.
    fn catalog(&mut self) -> Result<Catalog>;

    /// Up to [`PAGE`] counters at their ceilings, from the first or from the one after a key.
    fn stored_counters(&mut self, after: Option<&str>) -> Result<Vec<(String, Counter)>>;

    /// Stores each counter, unless this database's is further already.
    fn raise_counters(&mut self, counters: &[(String, Counter)]) -> Result<()>;

    /// What `migrate` has yet to do, what is wrong with the triggers, and whatever else only this
    /// edition can get wrong.
    fn faults(&mut self, routines: Routines) -> Result<Vec<Fault>>;
}

pub fn connect(url: &str, access: Access, common: &Common) -> Result<Box<dyn Engine>> {
    connect_as(None, url, access, common)
}

/// As [`connect`], but refused where the database has another edition than the one `asked` for.
pub fn connect_as(
    asked: Option<args::Edition>,
    url: &str,
    access: Access,
    common: &Common,
) -> Result<Box<dyn Engine>> {
    let target = Target::parse(url)?;
    let open = || engine_for(Connection::open(&target, common.lock_timeout)?, asked);
    let (engine, is_read_only) = retry(ErrorKind::Unreachable, common.wait, open)
        .map_err(|error| error.during(format_args!("cannot connect to {target}")))?;
    // MySQL would let an administrator write to a replica, which then drifts from its primary.
    if access == Access::Write && is_read_only {
        let message = format!("{target} is read-only, as a replica is");
        return Err(Error::new(message, USE_PRIMARY));
    }
    Ok(engine)
}

/// The engine for what the database has, and whether the database is read-only.
fn engine_for(mut db: Connection, asked: Option<args::Edition>) -> Result<(Box<dyn Engine>, bool)> {
    match db.family() {
        Family::MySql if asked == Some(args::Edition::Extension) => Err(no_extension()),
        Family::MySql => {
            let (dialect, is_read_only) = sql::mysql::greet(&mut db)?;
            Ok((Box::new(sql::Sql::new(db, dialect)), is_read_only))
        }
        Family::Postgres => {
            let server = postgres::greet(&mut db)?;
            let schema = server.extension_schema;
            let engine: Box<dyn Engine> = match edition::choose(&mut db, schema.is_some(), asked)? {
                args::Edition::Extension => Box::new(extension::Extension::new(db, schema)),
                args::Edition::Sql => {
                    Box::new(sql::Sql::new(db, sql::postgres::Postgres::default()))
                }
            };
            Ok((engine, server.is_read_only))
        }
    }
}

/// The script that installs or upgrades serialno in any database of such a `server`.
pub fn install_script(server: Server, args: &args::Sql) -> Result<String> {
    let version = |default| args.server_version.as_deref().unwrap_or(default);
    match (server, args.edition == Some(args::Edition::Extension)) {
        (Server::Postgres, true) => Ok(extension::install_script()),
        (Server::Postgres, false) => sql::postgres::install_script(),
        (_, true) => Err(no_extension()),
        (Server::Mysql, _) => sql::mysql::install_script(version("8.4"), args.routines),
        (Server::Mariadb, _) => {
            sql::mysql::install_script(&format!("{}-MariaDB", version("10.11.8")), args.routines)
        }
    }
}

fn no_extension() -> Error {
    Error::new(
        "the extension is for PostgreSQL only",
        "Leave out --edition.",
    )
}

impl Access {
    pub fn write_unless(dry_run: bool) -> Self {
        if dry_run { Self::Read } else { Self::Write }
    }
}
