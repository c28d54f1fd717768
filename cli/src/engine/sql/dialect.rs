//! What differs between the databases that an SQL edition runs on.
//!
//! A dialect speaks, and decides nothing. What it writes it returns as text, so that the same
//! statements can be run or printed.

use crate::engine::calls::Document;
use serialno_core::plan::Column;
use serialno_core::{Counter, Definition, Edition, Source, sql};

use crate::args::Routines;
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::engine::Fault;
use crate::engine::stored::{Keys, Series};
use crate::engine::tables::{Described, Filled, Resolved};
use crate::error::Result;
use crate::script::Script;

pub type Work<'a> = &'a mut dyn FnMut(&mut Connection) -> Result<()>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    No,
    /// Keeps others from changing it until the transaction ends.
    Share,
    /// Also waits for its callers, and holds off new ones.
    Update,
}

/// Where an edition keeps its things.
pub struct Layout {
    /// Its folder in `migrations/`.
    pub folder: &'static str,
    /// The migrations that have been applied. refinery's default name may be the application's own.
    pub history: &'static str,
    pub create_history: &'static str,
    /// Each table, and the migration that creates it.
    pub tables: &'static [(&'static str, i32)],
    /// How many migrations it takes until there are series and sources to read.
    pub catalog_since: usize,
    /// The table of counters, as a statement names it.
    pub counters: &'static str,
}

/// What the routines and triggers are compiled from.
pub struct Blueprint<'a> {
    pub series: &'a Series,
    pub filled: Vec<Filled<'a>>,
    /// Attachments whose table or column is gone. Their triggers stay as they are.
    pub broken: Vec<&'a Source>,
    pub routines: Routines,
    /// The account that triggers run as, if the user has named one.
    pub definer: Option<&'a str>,
}

/// What a database has of a [`Blueprint`], and the steps that give it the rest.
#[derive(Default)]
pub struct Plan {
    pub applied: Vec<String>,
    pub steps: Vec<Step>,
    pub notes: Vec<String>,
    /// Whether a later release has been here. Its work is kept.
    pub newer: bool,
}

#[derive(Default)]
pub struct Step {
    pub name: String,
    /// What a script runs for it.
    pub statements: Vec<String>,
    /// A better way to the same end, where there is a connection.
    #[expect(clippy::type_complexity)]
    pub live: Option<Box<dyn Fn(&mut Connection) -> Result<()>>>,
    /// The attached column whose triggers it is about, as `table.column`.
    pub column: Option<String>,
    /// Whether `apply` must run it before it stores the definitions that it is compiled from.
    pub early: bool,
    /// Whether `migrate` leaves it to `apply`. Triggers without their series fail loudly, where a
    /// table without its triggers would store rows with no number.
    pub removes_triggers: bool,
}

pub trait Dialect: Scripting + Send {
    fn edition(&self) -> Edition;

    fn layout(&self) -> &'static Layout;

    // Deploys and transactions.

    /// Does `work` after any other deploy's. Where DDL is transactional it is one transaction, which
    /// is tried again until it gets its locks.
    fn deploy(&self, db: &mut Connection, work: Work) -> Result<()>;

    fn has_transactional_ddl(&self) -> bool;

    /// Does `work` in a transaction, again until it gets its locks, or as part of the deploy's.
    fn transaction(&self, db: &mut Connection, work: Work) -> Result<()>;

    /// The start of a read-only transaction that sees one snapshot, and every row or an error.
    fn begin_snapshot(&self) -> &'static str;

    /// Runs one statement of a [`Step`], giving way to the application while it waits for a lock.
    fn alter(&self, db: &mut Connection, statement: &str) -> Result<()>;

    // Installing.

    /// Those of the layout's tables and history that exist.
    fn present_tables(&self, db: &mut Connection) -> Result<Vec<String>>;

    /// Refuses a database without a history in which something is in the way.
    fn check_adoptable(&self, db: &mut Connection, present: &[String]) -> Result<()>;

    /// Adds what the routines and triggers need to `plan`, which holds what the tables do.
    fn reconcile(&self, db: &mut Connection, wanted: &Blueprint, plan: &mut Plan) -> Result<()>;

    /// What is wrong that no [`Step`] would mend.
    fn faults(&self, db: &mut Connection, wanted: &Blueprint) -> Result<Vec<Fault>>;

    // Series and sources.

    /// What an installed database holds, of this release or an earlier one.
    fn catalog(&self, db: &mut Connection) -> Result<Catalog>;

    /// The series, or at least the one that is named. It is locked whether or not it exists.
    fn series(&self, db: &mut Connection, only: Option<&str>, lock: Lock) -> Result<Series>;

    /// Refuses a series that this server cannot serve. `adopts` is whether it takes over counters.
    fn check_series(&self, db: &mut Connection, series: &Definition, adopts: bool) -> Result<()>;

    /// What must come before the transaction that defines the series `name` for the first time.
    fn prepare_series(&self, name: &str) -> Vec<String>;

    fn store_series(&self, series: &Definition) -> Vec<String>;

    /// Changes how the series' calls compare scopes, and waits for no caller where that stays.
    fn store_folding(&self, series: &Definition, folding: Option<&str>) -> Vec<String>;

    fn delete_series(&self, name: &str) -> Vec<String>;

    /// Stores it in place of any source of the same series on the same column.
    fn store_source(&self, source: &Resolved) -> Vec<String>;

    fn delete_source(&self, source: &Source) -> Vec<String>;

    // The application's tables.

    fn describe(&self, db: &mut Connection, table: &str) -> Result<Option<Described>>;

    /// Refuses what only this database cannot do with a source, such as its condition.
    fn check_source(
        &self,
        db: &mut Connection,
        source: &Resolved,
        definer: Option<&str>,
    ) -> Result<()>;

    /// What a deploy does first where it will change these series and these tables' triggers, as
    /// writers lock a table before its series.
    fn prepare_changes(&self, tables: &[&Described], series: &[&str]) -> Vec<String>;

    /// The value of a number or scope column as text, in the row that `row` names, such as `NEW.`.
    fn as_text(&self, column: &Column, row: &str) -> String;

    /// The day of a date column in the series' time zone, as text such as `2027-01-31`.
    fn as_day(&self, column: &Column, series: &sql::Series) -> String;

    /// Comes before the transactions of a backfill.
    fn prepare_backfill(&self, _: &mut Connection) -> Result<()> {
        Ok(())
    }

    /// Numbers the first `rows` of those that are `waiting`, in `order`, and returns how many.
    fn backfill(
        &self,
        db: &mut Connection,
        column: &Filled,
        waiting: &str,
        order: &str,
        rows: u64,
    ) -> Result<u64>;

    // Counters.

    /// A query for the key, `current_no` and step of counters, in the order of their keys.
    /// `current_no` is a number above which nothing has been issued, in any mode.
    fn select_counters(&self, keys: Keys, limit: Option<u32>, lock: Lock) -> String;

    /// Makes these counters go on from their rows, whatever their lanes held. The transaction has
    /// their series locked, in concurrent mode with [`Lock::Update`].
    fn empty_lanes(&self, keys: Keys) -> Vec<String>;

    /// Writes counters. Unless they `may_go_back`, one that is further already stays as it is.
    fn write_counters(&self, counters: &[(String, Counter)], may_go_back: bool) -> String;

    /// A statement that takes `count` numbers of `key`, and commits them.
    fn next_sequences(&self, db: &mut Connection, key: &str, count: u64) -> Result<String>;

    /// Takes `count` formatted numbers, in the transaction that is open.
    fn next_numbers(
        &self,
        db: &mut Connection,
        document: Document,
        count: u64,
    ) -> Result<Vec<String>>;
}

/// What only a script needs from a dialect.
pub trait Scripting {
    /// Stops `script` on a server that it was not written for, or where there is no history.
    fn guard_server(&self, script: &mut Script);

    /// Has the statements that `add` adds run in one transaction, with these series locked.
    fn script_transaction(
        &self,
        script: &mut Script,
        series: &[&str],
        add: &mut dyn FnMut(&mut Script),
    );

    /// SQL for whether a routine that is not serialno's counts in its table, if there can be one.
    fn has_rival(&self) -> Option<String>;

    /// Moves counters past `found`, a query for their `counter` and highest number `n`, as
    /// `core` does. With `only_new` it only creates those that are missing.
    fn catch_up(&self, series: &Definition, found: &str, only_new: bool) -> String;
}
