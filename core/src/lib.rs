//! The logic of serialno, with no database, no I/O and no `unsafe`.

#![forbid(unsafe_code)]

mod error;
mod key;
mod rule;

pub use error::{Error, ErrorKind, Result};
pub use key::Key;
pub use rule::{Count, Counter, Rule, Run};
