//! Which rows of an attached column are due for a number, and why one is refused.

use super::Source;
use crate::{Error, ErrorKind, Value};

impl Value<'_> {
    /// Whether a row that holds it has no number. See [`super::zero_is_blank`].
    #[inline]
    pub fn is_blank(self, zero_is_blank: bool) -> bool {
        match self {
            Self::Text(text) => text.bytes().all(|byte| byte == b' '),
            Self::Integer(number) => number == 0 && zero_is_blank,
        }
    }
}

/// SQL that is true for the rows which an attachment numbers. `own` is its condition, and `earlier`
/// are those of the attachments before it in [`super::fill_order`].
pub fn due_rows<'a>(own: Option<&str>, earlier: impl IntoIterator<Item = &'a str>) -> String {
    let own = own.map_or("TRUE".into(), |own| format!("(({own}) IS TRUE)"));
    (earlier.into_iter()).fold(own, |sql, other| {
        format!("{sql} AND (({other}) IS NOT TRUE)")
    })
}

/// Why a trigger refuses a row. Its parts are text, so that SQL can put in the row's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowRefusal<'a> {
    /// The scope or date of a row that is due is null.
    Null {
        column: &'a str,
    },
    TooLong {
        number: &'a str,
    },
    LeadingZero {
        number: &'a str,
    },
    /// An update writes another number.
    Renumbered {
        number: &'a str,
    },
    /// An update takes a numbered row to another counter.
    Moved {
        number: &'a str,
    },
    /// A row brings a number under `own_numbers = "refuse"`.
    OwnNumber {
        number: &'a str,
    },
    /// A row of a chronological attachment is dated before its counter's latest.
    Backdated {
        day: &'a str,
        latest: &'a str,
    },
    /// The number that was proposed for a row went elsewhere before the row was stored.
    Overtaken {
        number: &'a str,
    },
    /// The trigger that would move the counter past a proposed number is not there.
    Unconfirmed,
    /// The row's date is none that a series can use.
    Undated,
    /// A row that is due arrives in what may be a restore. `restoring` is the statement that says so.
    Restored {
        restoring: &'a str,
    },
    /// The update that numbers a row at commit did not go through.
    NotKept,
    /// The server is a replica, whose source would issue the same numbers.
    ReadOnly,
    /// The series that the triggers were compiled for is not the database's.
    Undefined,
}

impl RowRefusal<'_> {
    /// `correcting` is the edition's statement that allows corrections.
    #[cold]
    pub fn error(self, source: &Source, correcting: &str) -> Error {
        let correct = format!("To correct a slip, run {correcting} first.");
        let (reason, hint) = match self {
            Self::Null { column } => (
                format!("cannot number a row whose {column} is null"),
                "Give the row a value there, or attach with a condition that leaves such rows out.",
            ),
            Self::TooLong { number } => (
                format!("the column is too short for the number {number}"),
                "Widen the column.",
            ),
            Self::LeadingZero { number } => (
                format!("an integer cannot keep the leading zero of {number}"),
                "Make it a text column.",
            ),
            Self::Renumbered { number } => (
                format!("the number {number} cannot change once it is given"),
                &*format!("Leave the column out of the UPDATE. {correct}"),
            ),
            Self::Moved { number } => (
                format!("the row with the number {number} cannot move to another scope or period"),
                &*format!("Cancel the document and make a new one. {correct}"),
            ),
            Self::OwnNumber { number } => (
                format!("a row brings its own number {number}, and own_numbers is refuse"),
                &*format!("Leave the column null. {correct}"),
            ),
            Self::Backdated { day, latest } => (
                format!(
                    "the attachment is chronological, and a row dated {day} cannot follow one dated {latest}"
                ),
                "Give the row that date or a later one.",
            ),
            Self::Overtaken { number } => (
                format!(
                    "the number {number} was taken by something else while its row was written"
                ),
                "Have the table's other triggers leave this counter alone.",
            ),
            Self::Unconfirmed => (
                "one of its triggers is missing or disabled, so numbers would repeat".into(),
                "Run `serialno apply`.",
            ),
            Self::Undated => (
                "the row has no day in the years 1000 to 9999 and the series' time zone".into(),
                "Give it such a date, and see that the server knows the zone.",
            ),
            Self::Restored { restoring } => (
                format!("a dump's row has no number, and {restoring} was not run"),
                "Run that first to load rows as they are, or turn the setting off to number them.",
            ),
            Self::ReadOnly => (
                "cannot take a number on a read-only server".into(),
                "Write to the primary.",
            ),
            Self::Undefined => (
                "there is no such series as its triggers were made for".into(),
                "Run `serialno migrate` and `serialno apply`.",
            ),
            Self::NotKept => (
                "a row did not keep the number given to it at commit".into(),
                "Make the table's triggers, rules and policies let an UPDATE of that column through.",
            ),
        };
        let kind = match self {
            Self::Null { .. } => ErrorKind::Null,
            Self::ReadOnly => ErrorKind::ReadOnly,
            Self::TooLong { .. } => ErrorKind::KeyTooLong,
            _ => ErrorKind::Invalid,
        };
        Error::new(kind, source.about(&reason), hint)
    }
}
