//! The three editions, and what each can do.

use std::fmt;

use crate::{Definition, Error, Mode, Result, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edition {
    /// The library, loaded into PostgreSQL.
    Extension,
    /// Tables and routines on PostgreSQL.
    Postgres,
    /// Tables and routines on MySQL and MariaDB.
    MySql,
}

impl Edition {
    pub fn has_mode(self, mode: Mode) -> bool {
        match mode {
            Mode::Gapless | Mode::Concurrent => true,
            Mode::Redis => self == Self::Extension,
        }
    }

    pub fn has_at_commit(self) -> bool {
        self != Self::MySql
    }

    /// Whether a new counter starts after its sources by itself, without a `sync`.
    pub fn reads_sources_at_first_use(self) -> bool {
        self == Self::Extension
    }

    /// The mode of `next_serial` until something says otherwise.
    pub fn builtin_mode(self) -> Mode {
        match self {
            Self::MySql => Mode::Gapless,
            Self::Extension | Self::Postgres => Mode::Concurrent,
        }
    }

    /// The mode that stands in here for `mode`, where no Redis is set.
    pub fn nearest_mode(self, mode: Mode) -> Mode {
        match mode {
            Mode::Gapless => Mode::Gapless,
            Mode::Concurrent | Mode::Redis => Mode::Concurrent,
        }
    }

    /// Refuses a series that asks for what this edition lacks.
    pub fn check_series(self, series: &Definition) -> Result<()> {
        let subject = format_args!("series \"{}\"", series.name);
        if !self.has_mode(series.mode) {
            let hint = format!("Use mode \"{}\".", self.nearest_mode(series.mode));
            return Err(self.lacks(subject, &format!("mode \"{}\"", series.mode), &hint));
        }
        if series.prefetch != 1 && !self.has_mode(Mode::Redis) {
            return Err(self.lacks(subject, "prefetch", "Remove it. Only Redis mode uses it."));
        }
        Ok(())
    }

    /// Refuses a source that asks for what this edition lacks.
    pub fn check_source(self, source: &Source) -> Result<()> {
        if source.at_commit && !self.has_at_commit() {
            let hint = "Remove it. There are no deferred triggers here.";
            return Err(self.lacks(source, "at_commit", hint));
        }
        Ok(())
    }

    /// The refusal of a `feature` that `subject` asks for.
    pub fn lacks(self, subject: impl fmt::Display, feature: &str, hint: &str) -> Error {
        Error::invalid(format!("{subject} has {feature}, which {self} lacks"), hint)
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Extension => "the extension",
            Self::Postgres => "the SQL edition for PostgreSQL",
            Self::MySql => "the SQL edition for MySQL and MariaDB",
        })
    }
}
