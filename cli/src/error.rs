//! What went wrong, and what to do about it.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

/// The failures that the command treats in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The server is not there, or not yet.
    Unreachable,
    /// A lock was not granted, and trying again may succeed.
    Busy,
    /// MySQL's binary log forbids this account to create functions and triggers.
    BinaryLog,
    /// The reader of the output has gone, as `head` does.
    OutputClosed,
    Other,
}

#[derive(Debug)]
pub struct Error {
    pub kind: ErrorKind,
    /// What happened: lower case, no full stop.
    pub message: String,
    /// What to do, as a sentence. Empty where the message says that too.
    pub hint: String,
    /// PostgreSQL's SQLSTATE or MySQL's number, where the server raised it.
    pub code: Option<String>,
}

pub const MIGRATE: &str = "Run `serialno migrate` on this database first.";
pub const USE_PRIMARY: &str = "Point the URL at the primary.";
pub const WAIT: &str =
    "Check the host and port. For a server that is still starting, add --wait SECONDS.";
pub const LOCKED: &str =
    "Another deploy or an open transaction holds a lock. Let it end, or raise --lock-timeout.";

impl Error {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Other, message, hint)
    }

    pub fn of_kind(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self {
            kind,
            message,
            hint,
            code: None,
        }
    }

    pub fn with_code(self, code: impl ToString) -> Self {
        let code = Some(code.to_string());
        Self { code, ..self }
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    pub fn busy(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Busy, message, LOCKED)
    }

    pub fn unreachable(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Unreachable, message, WAIT)
    }

    pub fn no_series(name: &str) -> Self {
        let hint = "Check its name, or define it in serialno.toml and run `serialno apply`.";
        Self::new(format!("there is no series \"{name}\""), hint)
    }

    pub fn no_table(name: &str) -> Self {
        let hint = "Check its name, and run the application's own migrations first.";
        Self::new(format!("there is no table \"{name}\""), hint)
    }

    pub fn listed_twice(source: &impl fmt::Display) -> Self {
        let hint = "Keep one. An attached column is a source already.";
        Self::new(format!("{source} is listed twice"), hint)
    }

    /// The same error, told as the reason for `what`.
    pub fn during(mut self, what: impl fmt::Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match self.hint.as_str() {
            "" => Ok(()),
            hint => write!(f, "\nhint: {hint}"),
        }
    }
}

impl From<serialno_core::Error> for Error {
    fn from(error: serialno_core::Error) -> Self {
        Self::new(error.message, error.hint)
    }
}

/// A failure to write the output.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::OutputClosed,
            _ => ErrorKind::Other,
        };
        let message = format!("cannot write the output: {error}");
        Self::of_kind(kind, message, "Check where it is redirected to.")
    }
}
