//! The logic of serialno, with no database, no I/O and no `unsafe`.

#![forbid(unsafe_code)]

mod audit;
mod date;
mod definition;
mod edition;
mod error;
mod format;
mod key;
mod locator;
mod mode;
mod period;
pub mod plan;
mod rule;
pub mod settings;
mod source;
pub mod sql;
mod stock;
mod zone;

pub use audit::{Audit, Finding, Problem, SourceRow};
pub use date::{At, Date};
pub use definition::{Change, Definition, Unseen, clean_scope, same_scope};
pub use edition::Edition;
pub use error::{Error, ErrorKind, Result};
pub use format::{Base, Check, Field, Format, Parsed, Part, Printer, Stamp};
pub use key::Key;
pub use locator::{Locator, Value};
pub use mode::Mode;
pub use period::{Period, Reset};
pub use plan::{OwnNumbers, Source};
pub use rule::{Count, Counter, Rule, Run, exhausted, stands_still};
pub use settings::Settings;
pub use source::Search;
pub use stock::{
    Answer, Caller, Micros, Reply, Request, Reservation, Step, Stock, offset_after_going_back,
};
pub use zone::fixed_offset;
