//! MySQL and MariaDB. The routines there only take numbers, so all administration is done here.

mod apply;
mod audit;
mod catalog;
mod columns;
mod counters;
mod faults;
mod install;
mod replace;
mod routines;
mod series;
mod sql;
mod tables;
mod triggers;

use async_trait::async_trait;
use futures_util::TryStreamExt;
use serialno_core::{Count, Counter, Key};
use sqlx::mysql::{MySqlConnectOptions, MySqlConnection, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, FromRow, Row};
use url::Url;

use super::{CounterRow, Each, Engine, Fault, Finding, Progress, Status};
use crate::args::{ApplyOptions, Routines};
use crate::catalog::Catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::file::Wanted;
use crate::patience::{LOCK_ATTEMPT_SECONDS, retry};

/// A routine or trigger keeps the mode and character set that it was created under, and `sql`
/// quotes for this mode.
const SESSION: &str = "SET NAMES utf8mb4 COLLATE utf8mb4_bin, \
    sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1";

pub struct MySql {
    connection: MySqlConnection,
    options: MySqlConnectOptions,
    dialect: Dialect,
    read_only: bool,
    lock_timeout: u32,
}

#[derive(Clone, Copy)]
struct Dialect {
    mariadb: bool,
    mysql5: bool,
    has_snapshot_isolation: bool,
}

impl MySql {
    pub async fn connect(url: &Url, lock_timeout: u32) -> Result<Self> {
        let options = MySqlConnectOptions::from_url(url)?
            .pipes_as_concat(false)
            .no_engine_substitution(false)
            .set_names(false)
            .timezone(None);
        Self::open(options, lock_timeout).await
    }

    async fn open(options: MySqlConnectOptions, lock_timeout: u32) -> Result<Self> {
        let mut connection = options.connect().await?;
        let waits = lock_waits(lock_timeout);
        let greeting = format!(
            "{SESSION}, time_zone = '+00:00', completion_type = 0, sql_safe_updates = 0,
               sql_select_limit = 18446744073709551615, sql_big_selects = 1,
               {waits};
             SELECT VERSION(), CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only"
        );
        let rows = sqlx::raw_sql(AssertSqlSafe(greeting))
            .fetch_all(&mut connection)
            .await?;
        let row = rows.first().ok_or(sqlx::Error::RowNotFound)?;
        let dialect = Dialect::of(row.try_get(0)?);
        let read_only = row.try_get(1)?;
        Ok(Self {
            connection,
            options,
            dialect,
            read_only,
            lock_timeout,
        })
    }

    async fn run(&mut self, sql: impl Into<String>) -> Result<()> {
        sqlx::raw_sql(AssertSqlSafe(sql.into()))
            .execute(&mut self.connection)
            .await?;
        Ok(())
    }

    async fn rows<T>(&mut self, sql: impl Into<String>) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, MySqlRow>,
    {
        let rows = sqlx::raw_sql(AssertSqlSafe(sql.into()))
            .fetch_all(&mut self.connection)
            .await?;
        Ok(rows.iter().map(T::from_row).collect::<sqlx::Result<_>>()?)
    }

    /// Gives `each` the rows as they arrive.
    async fn stream(
        &mut self,
        sql: String,
        mut each: impl FnMut(&MySqlRow) -> Result<()>,
    ) -> Result<()> {
        let mut rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut self.connection);
        while let Some(row) = rows.try_next().await? {
            each(&row)?;
        }
        Ok(())
    }

    async fn any(&mut self, from_where: &str) -> Result<bool> {
        let rows: Vec<(i64,)> = self
            .rows(format!("SELECT 1 FROM {from_where} LIMIT 1"))
            .await?;
        Ok(!rows.is_empty())
    }

    async fn has_table(&mut self, name: &str) -> Result<bool> {
        let tables = "information_schema.tables WHERE table_schema = DATABASE()";
        self.any(&format!("{tables} AND table_name = '{name}'"))
            .await
    }

    /// Repeats `attempt`, with short waits, until it gets its locks or `--lock-timeout` has passed.
    async fn patiently<T>(
        &mut self,
        mut attempt: impl AsyncFnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.run(format!("SET {}", lock_waits(LOCK_ATTEMPT_SECONDS)))
            .await?;
        let result = retry(ErrorKind::Busy, self.lock_timeout, async || {
            attempt(self).await
        })
        .await;
        let restored = self
            .run(format!("SET {}", lock_waits(self.lock_timeout)))
            .await;
        result.and_then(|value| restored.map(|()| value))
    }

    async fn alter(&mut self, ddl: &str) -> Result<()> {
        self.patiently(async |db| db.run(ddl).await).await
    }

    async fn transaction<T>(
        &mut self,
        mut work: impl AsyncFnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.dialect.has_snapshot_isolation {
            self.run("SET innodb_snapshot_isolation = OFF").await?;
        }
        self.patiently(async |db| {
            db.run("START TRANSACTION").await?;
            let result = work(db).await;
            let ended = db
                .run(if result.is_ok() { "COMMIT" } else { "ROLLBACK" })
                .await;
            result.and_then(|value| ended.map(|()| value))
        })
        .await
    }

    /// Waits for any other deploy of this database. The lock lasts as long as the connection.
    async fn lock_deploys(&mut self) -> Result<()> {
        let lock =
            "SELECT GET_LOCK(CONCAT('serialno deploy ', LEFT(SHA2(DATABASE(), 256), 32)), ?)";
        let locked: Option<i64> = sqlx::query_scalar(lock)
            .bind(self.lock_timeout)
            .fetch_one(&mut self.connection)
            .await?;
        match locked {
            Some(1) => Ok(()),
            _ => Err(Error::busy(
                "another serialno command is changing this database",
            )),
        }
    }
}

/// The settings that limit a wait for a table or a row, within what every server accepts.
fn lock_waits(seconds: u32) -> String {
    let seconds = seconds.clamp(1, 365 * 86_400);
    format!("lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}")
}

impl Dialect {
    fn of(version: &str) -> Self {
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
        Self {
            mariadb,
            mysql5: !mariadb && version[0] == 5,
            has_snapshot_isolation: mariadb && version[2] >= arrived,
        }
    }
}

#[async_trait(?Send)]
impl Engine for MySql {
    async fn status(&mut self, routines: Routines) -> Result<Status> {
        Ok(install::plan(self, routines)
            .await?
            .into_status(self.dialect))
    }

    async fn migrate(&mut self, routines: Routines, done: &mut Progress) -> Result<()> {
        install::migrate(self, routines, done).await
    }

    async fn apply(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<()> {
        apply::apply(self, wanted, args, done).await
    }

    async fn next(&mut self, key: Key<'_>, count: Count) -> Result<Vec<i64>> {
        counters::next(self, key, count).await
    }

    async fn counters(&mut self, series: Option<&str>, each: Each<'_, CounterRow>) -> Result<()> {
        counters::list(self, series, each).await
    }

    async fn advance(&mut self, key: Key<'_>, last: i64) -> Result<Option<i64>> {
        counters::advance(self, key, last).await
    }

    async fn skip(&mut self, n: i64, series: Option<&str>) -> Result<()> {
        counters::skip(self, n.unsigned_abs(), series).await
    }

    async fn audit(&mut self, series: &str, each: Each<'_, Finding>) -> Result<()> {
        audit::audit(self, series, each).await
    }

    async fn catalog(&mut self) -> Result<Catalog> {
        catalog::read_if_installed(self).await
    }

    async fn stored_counters(&mut self, after: Option<&str>) -> Result<Vec<(String, Counter)>> {
        counters::page(self, after).await
    }

    async fn raise_counters(&mut self, counters: &[(String, Counter)]) -> Result<()> {
        self.transaction(async |db| counters::raise(db, counters).await)
            .await
    }

    async fn faults(&mut self, catalog: &Catalog) -> Result<Vec<Fault>> {
        faults::find(self, catalog).await
    }

    fn is_gapless_only(&self) -> bool {
        true
    }

    fn is_read_only(&self) -> bool {
        self.read_only
    }
}
