//! The one error type: what went wrong, what to do about it, and its SQLSTATE.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// The failures that callers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Null,
    KeyTooLong,
    Invalid,
    Exhausted,
    ReadOnly,
    Denied,
    /// Redis or the worker did not answer. Not class 08, for which pools drop the connection.
    Unavailable,
    OutOfMemory,
}

impl ErrorKind {
    pub fn sqlstate(self) -> &'static str {
        match self {
            Self::Null => "22004",
            Self::KeyTooLong => "22001",
            Self::Invalid => "22023",
            Self::Exhausted => "2200H",
            Self::ReadOnly => "25006",
            Self::Denied => "42501",
            Self::Unavailable => "58000",
            Self::OutOfMemory => "53200",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// What happened, naming the key or series: lower case, no full stop.
    pub message: String,
    /// What to do, as a sentence.
    pub hint: String,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: hint.into(),
        }
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message, hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
