//! A blocking connection to either kind of server, which speaks text.
//!
//! It is built on the drivers' protocol crates and not on the drivers, whose TLS trusts the system's
//! authorities beside a named one, and whose prepared statements do not survive a pooler.

mod environment;
mod errors;
mod mask;
mod mysql;
mod postgres;
mod read;
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[allow(unsafe_code)]
pub mod resolver;
mod socket;
mod target;
mod tls;
mod url;

use serialno_core::sql::Language;

pub use mask::mask_passwords;
pub use read::Row;
pub use target::Target;
pub use url::Family;

use crate::error::Result;
use target::Settings;

pub struct Connection {
    session: Box<dyn Session>,
    target: Target,
    /// How many seconds the user will wait for a lock.
    pub lock_timeout: u32,
}

type Each<'a> = &'a mut dyn FnMut(&dyn Row) -> Result<()>;

/// What each protocol does for [`Connection`].
trait Session: Send {
    /// Returns how many rows the statements changed.
    fn query(&mut self, sql: &str, each: Each) -> Result<u64>;

    fn run_with(&mut self, sql: &str, values: &[Option<&str>]) -> Result<()>;

    fn prepare(&mut self, sql: &str) -> Result<()>;

    fn take_notices(&mut self) -> Vec<String> {
        Vec::new()
    }
}

impl Connection {
    pub fn open(target: &Target, lock_timeout: u32) -> Result<Self> {
        let session: Box<dyn Session> = match &target.settings {
            Settings::MySql(settings) => Box::new(mysql::connect(settings)?),
            Settings::Postgres(settings) => Box::new(postgres::connect(settings, lock_timeout)?),
        };
        Ok(Self {
            session,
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
        self.session.query(sql.as_ref(), &mut |_| Ok(()))
    }

    /// Runs one statement with values that stay out of its text, as a secret must.
    pub fn run_with(&mut self, sql: &str, values: &[Option<&str>]) -> Result<()> {
        self.session.run_with(sql, values)
    }

    /// Refuses anything but one valid statement, and does not run it.
    pub fn prepare(&mut self, sql: &str) -> Result<()> {
        self.session.prepare(sql)
    }

    /// Gives `each` the rows of any number of statements, as they arrive.
    pub fn stream(
        &mut self,
        sql: impl AsRef<str>,
        mut each: impl FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        self.session.query(sql.as_ref(), &mut each).map(drop)
    }

    /// What the server has remarked since the last call, each as its message and its hint.
    pub fn take_notices(&mut self) -> Vec<String> {
        self.session.take_notices()
    }
}

/// A row as either protocol sends it.
struct TextRow<'a> {
    names: &'a [String],
    values: Vec<Option<std::borrow::Cow<'a, str>>>,
}

impl Row for TextRow<'_> {
    fn text(&self, index: usize) -> Option<&str> {
        self.values.get(index)?.as_deref()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|it| it == name)
    }
}
