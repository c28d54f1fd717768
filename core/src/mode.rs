//! A series' guarantee.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// A rollback gives the number back, and callers wait for each other.
    Gapless,
    /// A rollback spends the number, and nobody waits.
    Concurrent,
    /// As `Concurrent`, with Redis doing the counting.
    Redis,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Gapless, Self::Concurrent, Self::Redis];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gapless => "gapless",
            Self::Concurrent => "concurrent",
            Self::Redis => "redis",
        }
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |mode: &Self| text.trim().eq_ignore_ascii_case(mode.as_str());
        Self::ALL.into_iter().find(named).ok_or_else(|| {
            Error::invalid(
                format!("unknown mode \"{text:.40}\""),
                "Use gapless, concurrent or redis.",
            )
        })
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
