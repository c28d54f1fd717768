//! A column that holds a series' numbers.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Key, Result, clean_scope};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub series: String,
    /// As the database spells it.
    pub table: String,
    pub column: String,
    pub scope_column: Option<String>,
    /// The scope of every row, in place of a `scope_column`.
    pub scope: Option<String>,
    pub date_column: Option<String>,
    /// Which rows count or, where the column is attached, when a row is due for its number.
    pub condition: Option<String>,
    /// Whether the series fills the column.
    pub attached: bool,
    pub at_commit: bool,
    pub own_numbers: OwnNumbers,
    /// Whether numbers must follow the order of the rows' dates.
    pub chronological: bool,
    /// Whether its rows repeat numbers that are stored elsewhere, as a log's do.
    pub copies: bool,
}

/// What becomes of a row that brings a number of the series.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OwnNumbers {
    #[default]
    Advance,
    Refuse,
}

impl Source {
    pub const MAX_CONDITION_CHARS: usize = 10_000;
    /// Above what any database allows, with a schema and quotes.
    pub const MAX_NAME_CHARS: usize = 300;

    /// This source in the one spelling that is stored, unless its options contradict each other.
    pub fn checked(mut self) -> Result<Self> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        self.scope_column = given(self.scope_column);
        self.date_column = given(self.date_column);
        self.condition = given(self.condition);
        self.scope = given(self.scope).map(|scope| clean_scope(&scope).to_owned());
        self.check_lengths()?;

        if self.scope.is_some() && self.scope_column.is_some() {
            let hint = "Keep scope for a table of one tenant, or scope_column for one of many.";
            return Err(self.refusal("it has both a scope and a scope_column", hint));
        }
        if self.attached && self.copies {
            let hint = "Remove copies. The rows of an attached column are the originals.";
            return Err(self.refusal("an attached column has copies", hint));
        }
        let of_attachments = [
            ("at_commit", self.at_commit),
            ("own_numbers", self.own_numbers != OwnNumbers::Advance),
            ("chronological", self.chronological),
        ];
        match of_attachments
            .iter()
            .find(|(_, set)| *set && !self.attached)
        {
            Some((option, _)) => Err(Error::invalid(
                format!("source {self} has {option}, and is not attached"),
                format!("Attach the column, or remove {option}."),
            )),
            None => Ok(self),
        }
    }

    fn check_lengths(&self) -> Result<()> {
        let (name, condition) = (Self::MAX_NAME_CHARS, Self::MAX_CONDITION_CHARS);
        for (what, text, max) in [
            ("table", Some(&self.table), name),
            ("column", Some(&self.column), name),
            ("scope_column", self.scope_column.as_ref(), name),
            ("date_column", self.date_column.as_ref(), name),
            ("scope", self.scope.as_ref(), Key::MAX_CHARS),
            ("condition", self.condition.as_ref(), condition),
        ] {
            if let Some(text) = text.filter(|text| text.chars().nth(max).is_some()) {
                return Err(Error::invalid(
                    format!("{what} \"{text:.40}...\" is longer than {max} characters"),
                    format!("Give a shorter {what}."),
                ));
            }
        }
        Ok(())
    }

    /// What a database holds at most one source for.
    pub fn identity(&self) -> (&str, &str, &str) {
        (&self.series, &self.table, &self.column)
    }

    /// Whether it fills this table's column.
    pub fn is_attached_to(&self, (table, column): (&str, &str)) -> bool {
        self.attached && self.table == table && self.column == column
    }

    /// The condition that a row must meet to count. An attached row keeps its number ever after.
    pub fn counted_rows(&self) -> Option<&str> {
        self.condition.as_deref().filter(|_| !self.attached)
    }

    /// Whether it is read for a counter of `scope`. A table of another tenant is not.
    pub fn serves(&self, scope: &str) -> bool {
        (self.scope.as_deref()).is_none_or(|own| own == clean_scope(scope))
    }

    #[cold]
    pub fn refusal(&self, reason: &str, hint: &str) -> Error {
        Error::invalid(self.about(reason), hint)
    }

    pub(super) fn about(&self, text: &str) -> String {
        match self.series.as_str() {
            "" => format!("{self}: {text}"),
            series => format!("series \"{series}\" on {self}: {text}"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.table, self.column)
    }
}

impl OwnNumbers {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Advance => "advance",
            Self::Refuse => "refuse",
        }
    }
}

impl FromStr for OwnNumbers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |choice: &Self| text.trim().eq_ignore_ascii_case(choice.as_str());
        let found = [Self::Advance, Self::Refuse].into_iter().find(named);
        found.ok_or_else(|| {
            Error::invalid(
                format!("unknown own_numbers \"{text:.40}\""),
                "Use advance or refuse.",
            )
        })
    }
}
