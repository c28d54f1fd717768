//! PostgreSQL, where the extension's own functions do the work.

mod apply;
mod catalog;
mod faults;
mod install;

use async_trait::async_trait;
use futures_util::TryStreamExt;
use serialno_core::{Count, Counter, Key};
use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{AssertSqlSafe, ConnectOptions};
use url::Url;

use super::{CounterRow, Each, Engine, Fault, Finding, PAGE, Progress, Status};
use crate::args::{ApplyOptions, Routines};
use crate::catalog::Catalog;
use crate::error::{Error, ErrorKind, MIGRATE, Result};
use crate::file::Wanted;
use crate::patience::{LOCK_ATTEMPT_SECONDS, retry};

pub struct Postgres {
    connection: PgConnection,
    /// The quoted schema of the `next_*` functions, where the extension is installed.
    schema: Option<String>,
    read_only: bool,
    lock_timeout: u32,
}

impl Postgres {
    pub async fn connect(url: &Url, lock_timeout: u32) -> Result<Self> {
        let mut connection = PgConnectOptions::from_url(url)?.connect().await?;
        // To the server, zero would mean no limit.
        let milliseconds = (u64::from(lock_timeout) * 1000).clamp(1, i32::MAX as u64);
        let (schema, read_only, _): (_, _, String) = sqlx::query_as(
            "SELECT (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'serialno'),
               current_setting('transaction_read_only')::boolean, set_config('lock_timeout', $1, false)",
        )
        .bind(milliseconds.to_string())
        .fetch_one(&mut connection)
        .await?;
        Ok(Self {
            connection,
            schema,
            read_only,
            lock_timeout,
        })
    }

    fn schema(&self) -> Result<&str> {
        let missing = || Error::new("the extension is not installed in this database", MIGRATE);
        self.schema.as_deref().ok_or_else(missing)
    }

    /// The connection, for statements that need the extension.
    fn installed(&mut self) -> Result<&mut PgConnection> {
        self.schema()?;
        Ok(&mut self.connection)
    }

    async fn run(&mut self, sql: impl Into<String>) -> Result<()> {
        sqlx::raw_sql(AssertSqlSafe(sql.into()))
            .execute(&mut self.connection)
            .await?;
        Ok(())
    }

    /// Does `work` in one transaction, after any other deploy's, until it gets its locks.
    async fn deploy<T>(&mut self, mut work: impl AsyncFnMut(&mut Self) -> Result<T>) -> Result<T> {
        // The lock's number is "serialno" in ASCII.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SELECT pg_advisory_xact_lock(x'73657269616c6e6f'::bigint);
             SET LOCAL lock_timeout = '{LOCK_ATTEMPT_SECONDS}s'"
        );
        retry(ErrorKind::Busy, self.lock_timeout, async || {
            let result = async {
                self.run(&begin).await?;
                work(self).await
            }
            .await;
            let ended = self
                .run(if result.is_ok() { "COMMIT" } else { "ROLLBACK" })
                .await;
            result.and_then(|value| ended.map(|()| value))
        })
        .await
    }
}

fn has_code(error: &sqlx::Error, sqlstate: &str) -> bool {
    error
        .as_database_error()
        .and_then(|error| error.code())
        .is_some_and(|code| code == sqlstate)
}

#[async_trait(?Send)]
impl Engine for Postgres {
    async fn status(&mut self, _: Routines) -> Result<Status> {
        install::status(self).await
    }

    async fn migrate(&mut self, _: Routines, done: &mut Progress) -> Result<()> {
        let status = self.deploy(install::migrate).await?;
        *done = Progress {
            changes: status.pending,
            notes: status.notes,
        };
        Ok(())
    }

    async fn apply(
        &mut self,
        wanted: Wanted,
        args: &ApplyOptions,
        done: &mut Progress,
    ) -> Result<()> {
        *done = apply::apply(self, wanted, args).await?;
        Ok(())
    }

    async fn next(&mut self, key: Key<'_>, count: Count) -> Result<Vec<i64>> {
        let query = format!("SELECT {}.next_sequences($1, $2)", self.schema()?);
        let query = sqlx::query_scalar(AssertSqlSafe(query))
            .bind(key.as_str())
            .bind(count.get() as i64);
        Ok(query.fetch_all(&mut self.connection).await?)
    }

    async fn counters(&mut self, series: Option<&str>, each: Each<'_, CounterRow>) -> Result<()> {
        let query = r#"SELECT key, series, scope, period, mode, last, remaining FROM serialno.counters
            WHERE $1 IS NULL OR key = rtrim($1) OR starts_with(key, rtrim($1) || ':')
            ORDER BY key COLLATE "C""#;
        let mut rows = sqlx::query_as(query).bind(series).fetch(self.installed()?);
        while let Some((key, series, scope, period, mode, last, remaining)) =
            rows.try_next().await?
        {
            let scope = Option::filter(scope, |scope: &String| !scope.is_empty());
            each(CounterRow {
                key,
                series,
                scope,
                period,
                mode,
                last,
                remaining,
            })?;
        }
        Ok(())
    }

    async fn advance(&mut self, key: Key<'_>, last: i64) -> Result<Option<i64>> {
        let advance = sqlx::query("SELECT serialno.advance($1, $2)")
            .bind(key.as_str())
            .bind(last);
        advance.execute(self.installed()?).await?;
        let peek = sqlx::query_scalar("SELECT serialno.peek($1)").bind(key.as_str());
        Ok(peek.fetch_one(&mut self.connection).await?)
    }

    async fn skip(&mut self, n: i64, series: Option<&str>) -> Result<()> {
        let query = match series {
            Some(series) => sqlx::query("SELECT serialno.skip($1, $2)")
                .bind(n)
                .bind(series),
            None => sqlx::query("SELECT serialno.skip($1)").bind(n),
        };
        query.execute(self.installed()?).await?;
        Ok(())
    }

    async fn audit(&mut self, series: &str, each: Each<'_, Finding>) -> Result<()> {
        let query = "SELECT key, problem, first, last, count FROM serialno.audit($1)";
        let mut rows = sqlx::query_as(query).bind(series).fetch(self.installed()?);
        while let Some((key, problem, first, last, count)) = rows.try_next().await? {
            each(Finding {
                key,
                problem,
                first,
                last,
                count,
            })?;
        }
        Ok(())
    }

    async fn catalog(&mut self) -> Result<Catalog> {
        catalog::read(self).await
    }

    async fn stored_counters(&mut self, after: Option<&str>) -> Result<Vec<(String, Counter)>> {
        let comparison = if after.is_some() { ">" } else { ">=" };
        let query = format!(
            "SELECT key, current_no, step FROM serialno.sequence WHERE key {comparison} $1
             ORDER BY key LIMIT {PAGE}"
        );
        let rows = sqlx::query_as(AssertSqlSafe(query)).bind(after.unwrap_or(""));
        let rows = rows.fetch_all(self.installed()?).await?.into_iter();
        Ok(rows
            .map(|(key, current_no, step)| (key, Counter { current_no, step }))
            .collect())
    }

    async fn raise_counters(&mut self, counters: &[(String, Counter)]) -> Result<()> {
        // Outside gapless mode the row is a ceiling, and the counter may be below the new number
        // though the row is not. Any write to the row makes it go on from the ceiling.
        sqlx::query(
            "INSERT INTO serialno.sequence AS old SELECT * FROM unnest($1, $2, $3)
             ON CONFLICT (key) DO UPDATE
             SET current_no = greatest(old.current_no, excluded.current_no), step = excluded.step
             WHERE excluded.current_no > serialno.peek(old.key)",
        )
        .bind(
            counters
                .iter()
                .map(|(key, _)| key.as_str())
                .collect::<Vec<_>>(),
        )
        .bind(
            counters
                .iter()
                .map(|(_, counter)| counter.current_no)
                .collect::<Vec<_>>(),
        )
        .bind(
            counters
                .iter()
                .map(|(_, counter)| counter.step)
                .collect::<Vec<_>>(),
        )
        .execute(self.installed()?)
        .await?;
        Ok(())
    }

    async fn faults(&mut self, catalog: &Catalog) -> Result<Vec<Fault>> {
        faults::find(self, catalog).await
    }

    fn is_gapless_only(&self) -> bool {
        false
    }

    fn is_read_only(&self) -> bool {
        self.read_only
    }
}
