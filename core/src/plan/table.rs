//! A user's table, described in the same words on every database.

use super::Source;
use crate::Result;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    pub kind: TableKind,
    /// At least those that the source names or tests.
    pub columns: Vec<Column>,
    /// The columns of each unique index that has no expression and covers every row with a number.
    pub unique: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TableKind {
    #[default]
    Table,
    /// A table whose rows do not roll back.
    NotTransactional,
    Temporary,
    /// A view, or anything else that can only be read.
    View,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
    /// The type as the database names it.
    pub sql_type: String,
    /// The most characters or digits that it holds.
    pub room: Option<usize>,
    /// The highest value of an integer type.
    pub max: Option<i64>,
    pub not_null: bool,
    pub default: ColumnDefault,
    pub folding: Option<Folding>,
}

/// How a column's own comparison takes several spellings as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Folding {
    Citext,
    /// The collation, as SQL names it.
    Collation(String),
}

impl Folding {
    /// As it is stored with a series.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Citext => "citext",
            Self::Collation(name) => name,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColumnKind {
    Text,
    /// An integer or a decimal.
    Integer,
    /// Another type whose values have one spelling under all settings, such as a uuid or an enum.
    Label,
    Date,
    /// A date and time in no time zone.
    Timestamp,
    Instant,
    #[default]
    Other,
}

/// What a row holds where its statement leaves the column out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ColumnDefault {
    /// Null or blank text.
    #[default]
    Blank,
    Zero,
    /// Anything else, as SQL.
    Value(String),
    Identity,
    Generated,
}

impl Table {
    /// The column of exactly this name, which `source` uses.
    pub fn column(&self, source: &Source, name: &str) -> Result<&Column> {
        let found = self.columns.iter().find(|column| column.name == name);
        found.ok_or_else(|| {
            let reason = format!("there is no column \"{name}\"");
            source.refusal(&reason, "Name a column of that table.")
        })
    }
}

impl ColumnKind {
    pub fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::Instant)
    }

    /// A date or a float would give one tenant several counters.
    pub fn is_scope(self) -> bool {
        matches!(self, Self::Text | Self::Integer | Self::Label)
    }

    pub fn holds_numbers(self) -> bool {
        matches!(self, Self::Text | Self::Integer)
    }
}

impl ColumnDefault {
    /// Reads a default as a catalog shows it: `''`, `NULL::text`, `'0'::bigint` and so on.
    pub fn from_sql(sql: Option<&str>, kind: ColumnKind) -> Self {
        let Some(sql) = sql else {
            return Self::Blank;
        };
        let is_type = |name: &str| !name.contains(['\'', '|', '+']);
        let value = match sql.split_once("::") {
            Some((value, name)) if is_type(name) => value,
            _ => sql,
        };
        let value = value.trim_matches(['(', ')']);
        let text = value.trim_matches('\'');
        if value.eq_ignore_ascii_case("NULL") || text.trim_matches(' ').is_empty() {
            Self::Blank
        } else if kind == ColumnKind::Integer && text.parse() == Ok(0.0) {
            Self::Zero
        } else {
            Self::Value(sql.to_owned())
        }
    }
}
