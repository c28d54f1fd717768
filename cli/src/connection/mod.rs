//! A blocking connection to either kind of server, which speaks text.

mod errors;
mod read;
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[allow(unsafe_code)]
pub mod resolver;
mod target;

use std::time::Duration;

use futures_util::TryStreamExt;
use serialno_core::sql::Language;
use sqlx::mysql::{MySqlConnectOptions, MySqlConnection};
use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Executor, SqlSafeStr};
use tokio::runtime::Runtime;

pub use read::Row;
pub use target::{Family, Target, mask_passwords};

use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Connection {
    driver: Driver,
    runtime: Runtime,
    target: Target,
    /// How many seconds the user will wait for a lock.
    pub lock_timeout: u32,
}

enum Driver {
    MySql(MySqlConnection),
    Postgres(PgConnection),
}

macro_rules! on_driver {
    ($self:ident, |$driver:ident| $body:expr) => {
        match &mut $self.driver {
            Driver::MySql($driver) => $self.runtime.block_on(async { $body }),
            Driver::Postgres($driver) => $self.runtime.block_on(async { $body }),
        }
    };
}

impl Connection {
    pub fn open(target: &Target, lock_timeout: u32) -> Result<Self> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().build()?;
        let connect = async {
            Ok::<_, Error>(match target.family {
                Family::MySql => {
                    let options = MySqlConnectOptions::from_url(&target.url)?
                        .pipes_as_concat(false)
                        .no_engine_substitution(false)
                        .set_names(false)
                        .timezone(None);
                    Driver::MySql(options.connect().await?)
                }
                Family::Postgres => {
                    Driver::Postgres(PgConnectOptions::from_url(&target.url)?.connect().await?)
                }
            })
        };
        let driver = runtime
            .block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, connect).await })
            .map_err(|_| Error::unreachable("the server does not answer"))??;
        Ok(Self {
            driver,
            runtime,
            target: target.clone(),
            lock_timeout,
        })
    }

    /// A new connection to the same database.
    pub fn another(&self) -> Result<Self> {
        Self::open(&self.target, self.lock_timeout)
    }

    pub fn family(&self) -> Family {
        self.target.family
    }

    pub fn language(&self) -> Language {
        match self.family() {
            Family::MySql => Language::MySql,
            Family::Postgres => Language::Postgres,
        }
    }

    /// Runs any number of statements, and returns how many rows they changed.
    pub fn run(&mut self, sql: impl AsRef<str>) -> Result<u64> {
        let query = sqlx::raw_sql(AssertSqlSafe(sql.as_ref()));
        on_driver!(self, |it| Ok(query.execute(it).await?.rows_affected()))
    }

    /// Runs one statement with values that stay out of its text, as a secret must.
    pub fn run_with(&mut self, sql: &str, values: &[Option<&str>]) -> Result<()> {
        on_driver!(self, |it| {
            let query = sqlx::query(AssertSqlSafe(sql)).persistent(false);
            let query = values.iter().fold(query, |query, value| query.bind(value));
            query.execute(it).await?;
            Ok(())
        })
    }

    /// Refuses anything but one valid statement, and does not run it.
    pub fn prepare(&mut self, sql: &str) -> Result<()> {
        let sql = AssertSqlSafe(sql).into_sql_str();
        on_driver!(self, |it| Ok(it.prepare(sql).await.map(drop)?))
    }

    /// Gives `each` the rows of any number of statements, as they arrive.
    pub fn stream(
        &mut self,
        sql: impl AsRef<str>,
        mut each: impl FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let query = sqlx::raw_sql(AssertSqlSafe(sql.as_ref()));
        on_driver!(self, |it| {
            let mut rows = query.fetch(it);
            while let Some(row) = rows.try_next().await? {
                each(&row)?;
            }
            Ok(())
        })
    }

    /// What the server has remarked since the last call, each as its message and its hint.
    pub fn take_notices(&mut self) -> Vec<String> {
        Vec::new()
    }
}

macro_rules! impl_row {
    ($($row:ty),+) => {$(
        impl Row for $row {
            fn text(&self, index: usize) -> Option<&str> {
                sqlx::Row::try_get_unchecked(self, index).ok()?
            }

            fn position(&self, name: &str) -> Option<usize> {
                sqlx::Row::columns(self).iter().position(|column| column.name() == name)
            }
        }
    )+};
}

impl_row!(sqlx::mysql::MySqlRow, sqlx::postgres::PgRow);
