//! What went wrong, and what to do about it.

use std::{fmt, io};

use sqlx::mysql::MySqlDatabaseError;
use sqlx::postgres::PgDatabaseError;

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
}

pub const MIGRATE: &str = "Run `serialno migrate` on this database first.";
pub const USE_PRIMARY: &str = "Point the URL at the primary.";
const WAIT: &str =
    "Check the host and port. For a server that is still starting, add --wait SECONDS.";
const LOCKED: &str =
    "Another deploy or an open transaction holds a lock. Let it end, or raise --lock-timeout.";
const LOG_IN: &str = "Check the user and password in the URL. \
    Percent-encode a password's @ # / ? and % as %40 %23 %2F %3F and %25.";
const CREATE_DATABASE: &str = "Check the database's name in the URL, or create it first.";
const GRANT: &str = "Grant that privilege, or connect as the database's owner.";
const RETRY: &str = "Correct the cause and run the command again.";

impl Error {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Other, message, hint)
    }

    fn of_kind(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self {
            kind,
            message,
            hint,
        }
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

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const TLS: &str = "Check the URL's ssl-mode and ssl-ca against the server's TLS set-up.";
        if let Some(error) = error.as_database_error() {
            if let Some(error) = error.try_downcast_ref() {
                return from_mysql(error);
            }
            if let Some(error) = error.try_downcast_ref() {
                return from_postgres(error);
            }
        }
        match error {
            sqlx::Error::Tls(error) => Self::new(format!("TLS failed: {error}"), TLS),
            // This is how rustls reports a certificate that it does not trust.
            sqlx::Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                Self::new(format!("TLS failed: {error}"), TLS)
            }
            sqlx::Error::Io(error) => Self::unreachable(error.to_string()),
            sqlx::Error::Configuration(error) => Self::new(error.to_string(), "Correct the URL."),
            sqlx::Error::Protocol(message) => Self::new(
                message,
                "Check that the URL's scheme and port are those of the server.",
            ),
            error => Self::new(error.to_string(), RETRY),
        }
    }
}

fn from_mysql(error: &MySqlDatabaseError) -> Error {
    let (kind, hint) = match error.number() {
        1040 | 1053 => (ErrorKind::Unreachable, WAIT),
        1205 | 1213 => (ErrorKind::Busy, LOCKED),
        1419 => (
            ErrorKind::BinaryLog,
            "Have log_bin_trust_function_creators set to 1 on the server, \
             or run the command as an account with SUPER.",
        ),
        1045 | 1698 => (ErrorKind::Other, LOG_IN),
        1044 => (
            ErrorKind::Other,
            "Check that the database in the URL exists, and that the user has privileges on it.",
        ),
        1049 => (ErrorKind::Other, CREATE_DATABASE),
        1142 | 1143 | 1227 | 1370 => (ErrorKind::Other, GRANT),
        1146 | 1305 => (ErrorKind::Other, MIGRATE),
        1290 | 1792 | 1836 => (ErrorKind::Other, USE_PRIMARY),
        // The routines' own errors say what to do.
        1644 => (ErrorKind::Other, ""),
        _ => (ErrorKind::Other, RETRY),
    };
    Error::of_kind(kind, error.message(), hint)
}

fn from_postgres(error: &PgDatabaseError) -> Error {
    let own = |otherwise| error.hint().unwrap_or(otherwise);
    let (kind, hint) = match error.code() {
        "57P03" | "53300" => (ErrorKind::Unreachable, WAIT),
        "55P03" | "40P01" => (ErrorKind::Busy, LOCKED),
        "28P01" | "28000" => (ErrorKind::Other, LOG_IN),
        "3D000" => (ErrorKind::Other, CREATE_DATABASE),
        "25006" => (ErrorKind::Other, own(USE_PRIMARY)),
        "42501" => (ErrorKind::Other, own(GRANT)),
        _ => (ErrorKind::Other, own(RETRY)),
    };
    Error::of_kind(kind, error.message(), hint)
}
