//! The SQL editions. Their routines only serve the application, so all administration is done here.

mod apply;
mod audit;
mod counters;
mod deployment;
mod dialect;
mod install;
mod migrations;
pub mod mysql;
pub mod postgres;
mod repair;
mod script;
mod sources;
mod spellings;
mod templates;
mod triggers;

use serialno_core::{Count, Counter, Edition, Key};

use self::dialect::{Dialect, Lock};
use super::calls::Document;
use super::stored::{self, Keys};
use super::tables::Described;
use super::{Backfill, Batches, CounterRow, Each, Engine, Fault, Finding, PAGE, Progress, Status};
use crate::args::{ApplyOptions, Routines};
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::error::Result;
use crate::file::Wanted;

pub struct Sql {
    db: Connection,
    dialect: Box<dyn Dialect>,
}

/// A connection and the dialect that it speaks.
struct Session<'a> {
    db: &'a mut Connection,
    dialect: &'a dyn Dialect,
}

impl Sql {
    pub fn new(db: Connection, dialect: impl Dialect + 'static) -> Self {
        let dialect = Box::new(dialect);
        Self { db, dialect }
    }

    fn session(&mut self) -> Session<'_> {
        Session {
            db: &mut self.db,
            dialect: &*self.dialect,
        }
    }
}

impl Session<'_> {
    fn run_all(&mut self, statements: Vec<String>) -> Result<()> {
        (statements.iter()).try_for_each(|statement| self.db.run(statement).map(drop))
    }

    /// See [`Dialect::deploy`].
    fn deploy<T>(&mut self, work: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        self.within(|dialect, db, work| dialect.deploy(db, work), work)
    }

    /// See [`Dialect::transaction`].
    fn transaction<T>(&mut self, work: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        self.within(|dialect, db, work| dialect.transaction(db, work), work)
    }

    fn within<T>(
        &mut self,
        frame: fn(&dyn Dialect, &mut Connection, dialect::Work) -> Result<()>,
        mut work: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let (dialect, mut result) = (self.dialect, None);
        frame(dialect, self.db, &mut |db| {
            result = Some(work(&mut Session { db, dialect })?);
            Ok(())
        })?;
        Ok(result.expect("the work was done"))
    }
}

impl Engine for Sql {
    fn edition(&self) -> Edition {
        self.dialect.edition()
    }

    fn connection(&mut self) -> Result<&mut Connection> {
        Ok(&mut self.db)
    }

    fn status(&mut self, routines: Routines) -> Result<Status> {
        self.session().status(routines)
    }

    fn migrate(&mut self, routines: Routines, done: &mut Progress) -> Result<()> {
        self.session().migrate(routines, done)
    }

    fn apply(&mut self, wanted: Wanted, args: &ApplyOptions, done: &mut Progress) -> Result<()> {
        self.session().apply(wanted, args, done)
    }

    fn script(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<String> {
        self.session().script(wanted, args, done)
    }

    fn next(&mut self, key: Key, count: Count) -> Result<Vec<i64>> {
        let call = (self.dialect).next_sequences(&mut self.db, key.as_str(), count.get())?;
        self.db.column(call)
    }

    fn next_numbers(&mut self, document: Document, count: Count) -> Result<Vec<String>> {
        self.session()
            .transaction(|it| it.dialect.next_numbers(it.db, document, count.get()))
    }

    fn counters(&mut self, series: Option<&str>, each: Each<CounterRow>) -> Result<()> {
        self.session().list(series, each)
    }

    fn advance(&mut self, key: Key, last: i64) -> Result<Option<i64>> {
        self.session().transaction(|it| it.advance(key, last))
    }

    fn skip(&mut self, n: u64, series: Option<&str>) -> Result<()> {
        self.session().transaction(|it| it.skip(n, series))
    }

    fn sync(&mut self, series: &str, scope: Option<&str>) -> Result<u64> {
        self.session().sync(series, scope)
    }

    fn backfill(&mut self, asked: Backfill, batches: &mut Batches) -> Result<()> {
        self.session().backfill(asked, batches)
    }

    fn rewind(&mut self, key: Key) -> Result<Option<i64>> {
        self.session().rewind(key)
    }

    fn void(&mut self, key: Key, first: i64, last: i64, reason: &str) -> Result<()> {
        self.session().void(key, first, last, reason)
    }

    fn forget_scope(&mut self, series: &str, scope: &str) -> Result<u64> {
        self.session().forget_scope(series, scope)
    }

    fn describe(&mut self, table: &str) -> Result<Option<Described>> {
        self.dialect.describe(&mut self.db, table)
    }

    fn audit(&mut self, catalog: &Catalog, series: &str, each: Each<Finding>) -> Result<()> {
        self.session().audit(catalog, series, each)
    }

    fn catalog(&mut self) -> Result<Catalog> {
        let mut session = self.session();
        let tables = session.migrations()?;
        session.catalog_if_installed(&tables)
    }

    fn stored_counters(&mut self, after: Option<&str>) -> Result<Vec<(String, Counter)>> {
        let keys = after.map_or(Keys::All, Keys::After);
        let query = self.dialect.select_counters(keys, Some(PAGE), Lock::No);
        stored::counters(&mut self.db, &query)
    }

    fn raise_counters(&mut self, counters: &[(String, Counter)]) -> Result<()> {
        self.session().transaction(|it| it.raise(counters))
    }

    fn faults(&mut self, routines: Routines) -> Result<Vec<Fault>> {
        self.session().faults(routines)
    }
}
