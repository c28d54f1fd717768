//! The dialect of MySQL and MariaDB.

mod adoption;
mod catalog;
mod compiled;
mod counters;
mod definers;
mod describe;
mod replace;
mod rereading;
mod routine;
mod routines;
mod script;
mod session;
mod tables;
mod triggers;
mod words;

use crate::engine::calls::Document;
use serialno_core::plan::{Column, ColumnKind};
use serialno_core::sql::Language;
use serialno_core::{Counter, Definition, Edition, Source, sql};

pub use session::greet;

pub use script::install as install_script;

use super::dialect::{Blueprint, Dialect, Layout, Lock, Plan, Step, Work};
use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::engine::Fault;
use crate::engine::stored::{Keys, Series};
use crate::engine::tables::{Described, Filled, Resolved};
use crate::error::Result;

const SQL: Language = Language::MySql;

#[derive(Clone, Copy)]
pub struct MySql {
    mariadb: bool,
    mysql5: bool,
    has_snapshot_isolation: bool,
    /// Whether `CREATE PROCEDURE` takes `IF NOT EXISTS`.
    has_create_if_missing: bool,
    /// Its name for the isolation level. The other is missing or deprecated.
    isolation: &'static str,
}

impl MySql {
    /// The dialect of the server that gives this `VERSION()`.
    pub fn of(version: &str) -> Self {
        let mariadb = version.contains("MariaDB");
        let mut parts = version
            .split(['.', '-'])
            .map(|part| part.parse().unwrap_or(0));
        let version: [u32; 3] = std::array::from_fn(|_| parts.next().unwrap_or(0));
        let arrived = match version {
            [10, 11, _] => 8,
            [11, 0, _] => 6,
            [11, 1, _] => 5,
            [11, 2, _] => 4,
            [11, 4, _] => 2,
            _ if version >= [11, 5, 0] => 0,
            _ => u32::MAX,
        };
        let renamed = if mariadb { [11, 1, 0] } else { [5, 7, 20] };
        Self {
            isolation: match version < renamed {
                true => "tx_isolation",
                false => "transaction_isolation",
            },
            mariadb,
            has_create_if_missing: version >= [8, 0, 29],
            mysql5: !mariadb && version[0] == 5,
            has_snapshot_isolation: mariadb && version[2] >= arrived,
        }
    }
}

impl Lock {
    fn in_mysql(self) -> &'static str {
        match self {
            Self::No => "",
            Self::Share => "LOCK IN SHARE MODE",
            Self::Update => "FOR UPDATE",
        }
    }
}

impl Dialect for MySql {
    fn edition(&self) -> Edition {
        Edition::MySql
    }

    fn layout(&self) -> &'static Layout {
        &tables::LAYOUT
    }

    fn deploy(&self, db: &mut Connection, work: Work) -> Result<()> {
        let _holder = session::lock_deploys(db)?;
        work(db)
    }

    fn has_transactional_ddl(&self) -> bool {
        false
    }

    fn transaction(&self, db: &mut Connection, work: Work) -> Result<()> {
        session::patiently(db, |db| db.transaction("START TRANSACTION", &mut *work))
    }

    fn begin_snapshot(&self) -> &'static str {
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
         START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
    }

    fn alter(&self, db: &mut Connection, statement: &str) -> Result<()> {
        session::alter(db, statement)
    }

    fn present_tables(&self, db: &mut Connection) -> Result<Vec<String>> {
        tables::present(db)
    }

    fn check_adoptable(&self, db: &mut Connection, present: &[String]) -> Result<()> {
        match present.iter().any(|table| table == "sequence") {
            true => tables::refuse_another_shape(db),
            false => Ok(()),
        }
    }

    fn reconcile(&self, db: &mut Connection, wanted: &Blueprint, plan: &mut Plan) -> Result<()> {
        let removals = routines::reconcile(*self, db, wanted, plan)?;
        triggers::reconcile(*self, db, wanted, plan)?;
        plan.steps.extend(removals);
        Ok(())
    }

    fn faults(&self, db: &mut Connection, _: &Blueprint) -> Result<Vec<Fault>> {
        triggers::faults(db)
    }

    fn catalog(&self, db: &mut Connection) -> Result<Catalog> {
        catalog::read(db)
    }

    fn series(&self, db: &mut Connection, only: Option<&str>, lock: Lock) -> Result<Series> {
        catalog::series(db, only, lock)
    }

    fn check_series(&self, db: &mut Connection, series: &Definition, adopts: bool) -> Result<()> {
        catalog::check_zone(db, series)?;
        match adopts {
            true => adoption::refuse_beside_original(db, &series.name),
            false => Ok(()),
        }
    }

    fn prepare_series(&self, name: &str) -> Vec<String> {
        catalog::prepare_series(name)
    }

    fn store_series(&self, series: &Definition) -> Vec<String> {
        vec![catalog::store_series(series)]
    }

    fn store_folding(&self, series: &Definition, folding: Option<&str>) -> Vec<String> {
        catalog::store_folding(series, folding)
    }

    fn delete_series(&self, name: &str) -> Vec<String> {
        vec![format!(
            "DELETE FROM serialno_series WHERE name = {}",
            SQL.text(name)
        )]
    }

    fn store_source(&self, source: &Resolved) -> Vec<String> {
        catalog::store_source(&source.source)
    }

    fn delete_source(&self, source: &Source) -> Vec<String> {
        catalog::delete_source(source)
    }

    fn describe(&self, db: &mut Connection, table: &str) -> Result<Option<Described>> {
        describe::table(db, table)
    }

    fn check_source(
        &self,
        db: &mut Connection,
        source: &Resolved,
        definer: Option<&str>,
    ) -> Result<()> {
        source.check_condition(db)?;
        match source.source.attached {
            true => triggers::refuse_unusable(db, definer),
            false => Ok(()),
        }
    }

    fn prepare_changes(&self, _: &[&Described], _: &[&str]) -> Vec<String> {
        Vec::new()
    }

    fn as_text(&self, column: &Column, row: &str) -> String {
        describe::as_text(column, row)
    }

    fn as_day(&self, column: &Column, series: &sql::Series) -> String {
        let mut day = SQL.name(&column.name);
        // The command's connection shows an instant in UTC.
        if column.kind == ColumnKind::Instant {
            day = series.day_of(&day);
        }
        format!("DATE_FORMAT({day}, '%Y-%m-%d')")
    }

    /// Otherwise a batch locks the gap that a new row needs, while it waits for that row's counter.
    fn prepare_backfill(&self, db: &mut Connection) -> Result<()> {
        db.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
            .map(drop)
    }

    fn backfill(
        &self,
        db: &mut Connection,
        column: &Filled,
        waiting: &str,
        order: &str,
        rows: u64,
    ) -> Result<u64> {
        let (table, name) = (
            &column.first().table.sql,
            SQL.name(&column.first().column.name),
        );
        let tag = super::triggers::tag(column.first());
        db.run(format!("SET @serialno_backfilling = {tag}"))?;
        db.run(format!(
            "UPDATE {table} SET {name} = {name} WHERE {waiting} ORDER BY {order} LIMIT {rows}"
        ))
    }

    fn select_counters(&self, keys: Keys, limit: Option<u32>, lock: Lock) -> String {
        counters::select(keys, limit, lock)
    }

    fn empty_lanes(&self, keys: Keys) -> Vec<String> {
        vec![format!(
            "DELETE FROM serialno_lanes WHERE {}",
            keys.sql(SQL)
        )]
    }

    fn write_counters(&self, counters: &[(String, Counter)], may_go_back: bool) -> String {
        counters::write(counters, may_go_back)
    }

    fn next_sequences(&self, _: &mut Connection, key: &str, count: u64) -> Result<String> {
        Ok(format!("CALL next_sequences({}, {count})", SQL.text(key)))
    }

    fn next_numbers(
        &self,
        db: &mut Connection,
        document: Document,
        count: u64,
    ) -> Result<Vec<String>> {
        let call = format!("CALL serialno_next_number({})", document.arguments(SQL));
        (0..count).map(|_| db.value(&call)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::MySql;

    #[test]
    fn each_server_is_asked_for_its_own_name_of_the_isolation_level() {
        for (version, name) in [
            ("5.7.12-log", "@@tx_isolation"),
            ("5.7.20", "@@transaction_isolation"),
            ("8.4.2", "@@transaction_isolation"),
            ("10.11.19-MariaDB", "@@tx_isolation"),
            ("11.4.2-MariaDB", "@@transaction_isolation"),
        ] {
            let templates = MySql::of(version).templates();
            let routines = super::routines::common(&templates);
            let text: String = routines.map(|it| it.declaration(&it.name)).collect();
            let uses = text.matches("@@t").count();
            assert!(uses > 0 && text.matches(name).count() == uses, "{version}");
        }
    }
}
