//! The extension, whose own functions do the work.

mod apply;
mod call;
mod faults;
mod install;
mod script;
mod triggers;

use serialno_core::plan::KeyRange;
use serialno_core::sql::Language;
use serialno_core::{Count, Counter, Edition, Key};

pub use script::install as install_script;

use self::call::call;
use super::calls::Document;
use super::stored::{self, Keys};
use super::tables::{Described, Tables};
use super::{
    Backfill, Batches, CounterRow, Each, Engine, Fault, Finding, PAGE, Progress, Status, postgres,
};
use crate::args::{ApplyOptions, Routines};
use crate::catalog::{Catalog, Redis};
use crate::connection::Connection;
use crate::error::{Error, MIGRATE, Result};
use crate::file::Wanted;

pub struct Extension {
    db: Connection,
    /// The quoted schema of the `next_*` functions, where the extension is installed.
    schema: Option<String>,
}

impl Extension {
    pub fn new(db: Connection, schema: Option<String>) -> Self {
        Self { db, schema }
    }

    fn schema(&self) -> Result<&str> {
        let missing = || Error::new("serialno is not installed in this database", MIGRATE);
        self.schema.as_deref().ok_or_else(missing)
    }

    /// The connection, for statements that need the extension.
    fn installed(&mut self) -> Result<&mut Connection> {
        self.schema()?;
        Ok(&mut self.db)
    }
}

fn catalog(db: &mut Connection) -> Result<Catalog> {
    let mut catalog = postgres::catalog(db)?;
    if db.value("SELECT has_table_privilege('serialno.redis', 'SELECT')")? {
        let row = db
            .rows("SELECT url, prefix, fallback FROM serialno.redis")?
            .pop();
        catalog.redis = row.map(|(url, prefix, fallback)| Redis {
            url,
            prefix,
            fallback,
        });
    }
    Ok(catalog)
}

impl Engine for Extension {
    fn edition(&self) -> Edition {
        Edition::Extension
    }

    fn connection(&mut self) -> Result<&mut Connection> {
        self.installed()
    }

    fn status(&mut self, _: Routines) -> Result<Status> {
        install::status(&mut self.db)
    }

    fn migrate(&mut self, _: Routines, done: &mut Progress) -> Result<()> {
        done.changes = postgres::deploy(&mut self.db, install::migrate)?.pending;
        done.changes
            .extend(postgres::deploy(&mut self.db, triggers::mend)?);
        done.notes = self.db.take_notices();
        Ok(())
    }

    fn apply(&mut self, wanted: Wanted, args: &ApplyOptions, done: &mut Progress) -> Result<()> {
        apply::apply(self.installed()?, wanted, args, done)
    }

    fn script(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<String> {
        script::apply(self.installed()?, wanted, args.prune, done)
    }

    fn next(&mut self, key: Key, count: Count) -> Result<Vec<i64>> {
        let (schema, key) = (self.schema()?, Language::Postgres.text(key.as_str()));
        let query = format!("SELECT {schema}.next_sequences({key}, {})", count.get());
        self.db.column(query)
    }

    fn next_numbers(&mut self, document: Document, count: Count) -> Result<Vec<String>> {
        let query = postgres::next_numbers(self.schema()?, document, count.get());
        self.db.column(query)
    }

    fn counters(&mut self, series: Option<&str>, each: Each<CounterRow>) -> Result<()> {
        let range = series.map(KeyRange::of_series);
        let keys = range.as_ref().map_or(Keys::All, Keys::Within);
        let query = format!(
            r#"SELECT key, series, scope, period, mode, last, remaining FROM serialno.counters
               WHERE {} ORDER BY key COLLATE "C""#,
            keys.sql(Language::Postgres)
        );
        self.installed()?.stream(query, |row| {
            each(CounterRow {
                key: row.get(0)?,
                series: row.get(1)?,
                scope: row.get(2)?,
                period: row.get(3)?,
                mode: row.get(4)?,
                last: row.get(5)?,
                remaining: row.get(6)?,
            })
        })
    }

    fn advance(&mut self, key: Key, last: i64) -> Result<Option<i64>> {
        let key = key.as_str();
        self.installed()?.run(call!(advance(key, last)))?;
        self.db.value(call!(peek(key)))
    }

    fn skip(&mut self, n: u64, series: Option<&str>) -> Result<()> {
        self.installed()?.run(call!(skip(n, series))).map(drop)
    }

    fn sync(&mut self, series: &str, scope: Option<&str>) -> Result<u64> {
        self.installed()?.value(call!(sync(series, scope)))
    }

    fn backfill(&mut self, asked: Backfill, batches: &mut Batches) -> Result<()> {
        let db = self.installed()?;
        let found =
            Tables::default().resolve(&asked.source(), |name| postgres::describe(db, name))??;
        let ((tbl, col), order_by) = (found.place(), asked.order_by);
        batches.run(|max_rows| db.value(call!(backfill(tbl, col, order_by, max_rows))))
    }

    fn rewind(&mut self, key: Key) -> Result<Option<i64>> {
        self.installed()?.value(call!(rewind(key => key.as_str())))
    }

    fn void(&mut self, key: Key, first: i64, last: i64, reason: &str) -> Result<()> {
        let call = call!(void(key => key.as_str(), first, last, reason));
        self.installed()?.run(call).map(drop)
    }

    fn forget_scope(&mut self, series: &str, scope: &str) -> Result<u64> {
        self.installed()?.value(call!(forget_scope(series, scope)))
    }

    fn describe(&mut self, table: &str) -> Result<Option<Described>> {
        postgres::describe(&mut self.db, table)
    }

    fn audit(&mut self, _: &Catalog, series: &str, each: Each<Finding>) -> Result<()> {
        self.installed()?.stream(call!(audit(series)), |row| {
            each(Finding {
                key: row.named("key")?,
                problem: row.named::<String>("problem")?.parse()?,
                reason: row.named("reason")?,
                first: row.named("first")?,
                last: row.named("last")?,
                count: row.named("count")?,
            })
        })
    }

    fn catalog(&mut self) -> Result<Catalog> {
        catalog(self.installed()?)
    }

    fn stored_counters(&mut self, after: Option<&str>) -> Result<Vec<(String, Counter)>> {
        let keys = after.map_or(Keys::All, Keys::After).sql(Language::Postgres);
        let query = format!(
            "SELECT key, current_no, step FROM serialno.sequence WHERE {keys} ORDER BY key LIMIT {PAGE}"
        );
        stored::counters(self.installed()?, &query)
    }

    fn raise_counters(&mut self, counters: &[(String, Counter)]) -> Result<()> {
        // Outside gapless mode the row is a ceiling, and the counter may be below the new number
        // though the row is not. Any write to the row makes it go on from the ceiling.
        let statement = format!(
            "INSERT INTO serialno.sequence AS old VALUES {}
             ON CONFLICT (key) DO UPDATE
             SET current_no = greatest(old.current_no, excluded.current_no), step = excluded.step
             WHERE excluded.current_no > serialno.peek(old.key)",
            stored::counter_values(Language::Postgres, counters)
        );
        self.installed()?.run(statement).map(drop)
    }

    fn faults(&mut self, _: Routines) -> Result<Vec<Fault>> {
        faults::find(self.installed()?)
    }
}
