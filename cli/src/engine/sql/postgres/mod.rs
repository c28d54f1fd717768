//! The dialect of PostgreSQL.

mod catalog;
mod compiled;
mod routines;
mod script;
mod tables;
mod triggers;
mod values;
mod words;

use std::cell::Cell;

use serialno_core::plan::Column;
use serialno_core::sql::Language;
use serialno_core::{Counter, Definition, Edition, Source, sql};

pub use script::install as install_script;

use super::dialect::{Blueprint, Dialect, Layout, Lock, Plan, Step, Work};
use super::templates::{self, Templates};
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::engine::calls::Document;
use crate::engine::stored::{self, Keys, Series};
use crate::engine::tables::{Described, Filled, Resolved};
use crate::engine::{Fault, postgres};
use crate::error::{ErrorKind, Result};
use crate::patience::{LOCK_ATTEMPT_SECONDS, retry};

const SQL: Language = Language::Postgres;

#[derive(Default)]
pub struct Postgres {
    is_deploying: Cell<bool>,
}

impl Dialect for Postgres {
    fn edition(&self) -> Edition {
        Edition::Postgres
    }

    fn layout(&self) -> &'static Layout {
        &tables::LAYOUT
    }

    fn deploy(&self, db: &mut Connection, work: Work) -> Result<()> {
        self.is_deploying.set(true);
        let result = postgres::deploy(db, work);
        self.is_deploying.set(false);
        result
    }

    fn has_transactional_ddl(&self) -> bool {
        true
    }

    fn transaction(&self, db: &mut Connection, work: Work) -> Result<()> {
        if self.is_deploying.get() {
            return work(db);
        }
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{LOCK_ATTEMPT_SECONDS}s'"
        );
        retry(ErrorKind::Busy, db.lock_timeout, || {
            db.transaction(&begin, &mut *work)
        })
    }

    fn begin_snapshot(&self) -> &'static str {
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL row_security = off"
    }

    fn alter(&self, db: &mut Connection, statement: &str) -> Result<()> {
        db.run(statement).map(drop)
    }

    fn present_tables(&self, db: &mut Connection) -> Result<Vec<String>> {
        tables::present(db)
    }

    fn check_adoptable(&self, _: &mut Connection, present: &[String]) -> Result<()> {
        tables::refuse_strangers(present)
    }

    fn reconcile(&self, db: &mut Connection, wanted: &Blueprint, plan: &mut Plan) -> Result<()> {
        routines::reconcile(db, wanted, plan)?;
        triggers::reconcile(self, db, wanted, plan)
    }

    fn faults(&self, _: &mut Connection, _: &Blueprint) -> Result<Vec<Fault>> {
        Ok(Vec::new())
    }

    fn catalog(&self, db: &mut Connection) -> Result<Catalog> {
        postgres::catalog(db)
    }

    fn series(&self, db: &mut Connection, only: Option<&str>, lock: Lock) -> Result<Series> {
        catalog::series(db, only, lock)
    }

    fn check_series(&self, db: &mut Connection, series: &Definition, _: bool) -> Result<()> {
        catalog::check_zone(db, series)
    }

    fn prepare_series(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn store_series(&self, series: &Definition) -> Vec<String> {
        catalog::store_series(series)
    }

    fn store_folding(&self, series: &Definition, folding: Option<&str>) -> Vec<String> {
        catalog::store_folding(series, folding)
    }

    fn delete_series(&self, name: &str) -> Vec<String> {
        let of_series = |table| {
            format!(
                "DELETE FROM serialno.{table} WHERE series = {}",
                SQL.text(name)
            )
        };
        let rest = ["scope_setting", "spelling"].map(of_series);
        rest.into_iter()
            .chain([catalog::delete_series(name)])
            .collect()
    }

    fn store_source(&self, source: &Resolved) -> Vec<String> {
        catalog::store_source(source)
    }

    fn delete_source(&self, source: &Source) -> Vec<String> {
        catalog::delete_source(source)
    }

    fn describe(&self, db: &mut Connection, table: &str) -> Result<Option<Described>> {
        postgres::describe(db, table)
    }

    fn check_source(&self, db: &mut Connection, source: &Resolved, _: Option<&str>) -> Result<()> {
        source.check_condition(db)?;
        triggers::refuse_unusable(db, source)
    }

    fn prepare_changes(&self, tables: &[&Described], series: &[&str]) -> Vec<String> {
        catalog::lock_for_deploy(tables, series)
    }

    fn as_text(&self, column: &Column, row: &str) -> String {
        values::text(column, row)
    }

    fn as_day(&self, column: &Column, series: &sql::Series) -> String {
        let day = values::day(column, series);
        format!("pg_catalog.to_char(({day})::timestamp, 'YYYY-MM-DD')")
    }

    fn backfill(
        &self,
        db: &mut Connection,
        column: &Filled,
        waiting: &str,
        order: &str,
        rows: u64,
    ) -> Result<u64> {
        triggers::backfill(db, column, waiting, order, rows)
    }

    fn select_counters(&self, keys: Keys, limit: Option<u32>, lock: Lock) -> String {
        let limit = limit.map_or("ALL".into(), |limit| limit.to_string());
        let lock = match lock {
            Lock::No => "",
            Lock::Share => "FOR SHARE",
            Lock::Update => "FOR UPDATE",
        };
        format!(
            "SELECT key, current_no, step FROM serialno.sequence WHERE {} ORDER BY key LIMIT {limit} {lock}",
            keys.sql(SQL)
        )
    }

    fn empty_lanes(&self, keys: Keys) -> Vec<String> {
        vec![format!(
            "DELETE FROM serialno.stock WHERE {}",
            keys.sql(SQL)
        )]
    }

    fn write_counters(&self, counters: &[(String, Counter)], may_go_back: bool) -> String {
        format!(
            "INSERT INTO serialno.sequence AS stored VALUES {}
             ON CONFLICT (key) DO UPDATE SET current_no = excluded.current_no, step = excluded.step
             WHERE {may_go_back} OR excluded.current_no > stored.current_no",
            stored::counter_values(SQL, counters)
        )
    }

    fn next_sequences(&self, _: &mut Connection, key: &str, count: u64) -> Result<String> {
        Ok(format!(
            "SELECT serialno.take_many({}, {count})",
            SQL.text(key)
        ))
    }

    fn next_numbers(
        &self,
        db: &mut Connection,
        document: Document,
        count: u64,
    ) -> Result<Vec<String>> {
        let (series, scope) = (SQL.text(document.series), SQL.text(document.scope));
        let at = document
            .at
            .map_or("now(), NULL".into(), |at| format!("NULL, {}", SQL.text(at)));
        db.column(format!(
            "SELECT serialno.take_number({series}, {scope}::text, NULL, {at}) FROM generate_series(1, {count})"
        ))
    }
}
