//! The table `serialno.source`: which columns hold a series' numbers, and which of them it fills.

use std::rc::Rc;

use foldhash::HashMap;
use pgrx::pg_sys::Oid;
use serialno_core::{Error, Result};

use super::condition::Condition;
use crate::pg::datum::Row;
use crate::pg::relation::{Column, Relation, quoted};
use crate::pg::{role, spi};
use crate::store::cache::{self, Cache};

#[derive(PartialEq, Eq)]
pub struct Source {
    pub series: String,
    pub table: Oid,
    pub column: String,
    pub scope_column: Option<String>,
    pub date_column: Option<String>,
    pub condition: Option<Condition>,
    pub usage: Usage,
}

#[derive(PartialEq, Eq)]
pub enum Usage {
    /// It is only read, with the rights of this role or, with None, of the table's owner.
    Read(Option<Oid>),
    /// It is filled too, and read with the rights of the table's owner.
    Attached(Attachment),
}

#[derive(PartialEq, Eq)]
pub struct Attachment {
    /// What the names of the column's triggers start with, and their argument.
    pub trigger: String,
    pub at_commit: bool,
    /// For the table's own triggers, when a row is numbered at commit.
    pub search_path: String,
}

/// A source's columns, in its table or in one of its partitions.
pub struct Columns {
    pub number: Column,
    pub scope: Option<Column>,
    pub date: Option<Column>,
}

#[derive(Default)]
struct Registry {
    by_series: HashMap<String, Vec<Rc<Source>>>,
    by_table: HashMap<Oid, Vec<Rc<Source>>>,
}

thread_local! {
    static REGISTRY: Cache<Rc<Registry>> = const { Cache::new() };
}

/// Where several series fill one column, those with a condition are tried first.
const LOAD: &str = "
    SELECT series, tbl::oid, col, scope_column, date_column, condition, template, template_columns,
           role::oid, trigger, at_commit, search_path
    FROM serialno.source ORDER BY condition IS NULL, series, tbl::oid, col";

const STORE: &str = "
    INSERT INTO serialno.source
    VALUES ($1, $2::serialno.table_name, $3, $4, $5, $6, $7, $8, $9::serialno.role_name, $10, $11, $12)";

const REMOVE: &str = "DELETE FROM serialno.source WHERE series = $1 AND tbl::oid = $2 AND col = $3";

pub fn of_series(name: &str) -> Result<Vec<Rc<Source>>> {
    look_up(|registry| registry.by_series.get(name).cloned().unwrap_or_default())
}

pub fn has_series(name: &str) -> Result<bool> {
    look_up(|registry| registry.by_series.contains_key(name))
}

pub fn of_table(table: Oid) -> Result<Vec<Rc<Source>>> {
    look_up(|registry| registry.by_table.get(&table).cloned().unwrap_or_default())
}

/// The sources of any series on one column.
pub fn of_column(table: Oid, column: &str) -> Result<Vec<Rc<Source>>> {
    let mut sources = of_table(table)?;
    sources.retain(|source| source.column == column);
    Ok(sources)
}

pub fn attached_to(table: &Relation, column: &str) -> Result<Vec<Rc<Source>>> {
    let mut sources = of_column(table.oid, column)?;
    sources.retain(|source| source.attachment().is_some());
    Ok(sources)
}

pub fn find_table(table: Oid) -> Result<Relation> {
    let missing = || {
        Error::invalid(
            format!("there is no table with OID {table}"),
            "Pass the table's name.",
        )
    };
    Relation::find(table).ok_or_else(missing)
}

fn look_up<T>(read: impl FnOnce(&Registry) -> T) -> Result<T> {
    Ok(read(&*cache::get(&REGISTRY, |_| load().map(Rc::new))?))
}

fn load() -> Result<Registry> {
    let mut registry = Registry::default();
    for source in spi::query_as_owner(LOAD, &[], from_row)? {
        let source = Rc::new(source);
        let of_table = registry.by_table.entry(source.table).or_default();
        of_table.push(source.clone());
        let of_series = registry.by_series.entry(source.series.clone()).or_default();
        of_series.push(source);
    }
    Ok(registry)
}

fn from_row(row: Row) -> Source {
    let condition = |written| Condition {
        written,
        template: row.get(7),
        columns: row.get(8),
    };
    let usage = match row.get(10) {
        Some(trigger) => Usage::Attached(Attachment {
            trigger,
            at_commit: row.get(11),
            search_path: row.get(12),
        }),
        None => Usage::Read(row.get(9)),
    };
    Source {
        series: row.get(1),
        table: row.get(2),
        column: row.get(3),
        scope_column: row.get(4),
        date_column: row.get(5),
        condition: row.get::<Option<String>>(6).map(condition),
        usage,
    }
}

impl Source {
    #[inline]
    pub fn attachment(&self) -> Option<&Attachment> {
        match &self.usage {
            Usage::Attached(attachment) => Some(attachment),
            Usage::Read(_) => None,
        }
    }

    #[inline]
    pub fn is_at_commit(&self) -> bool {
        self.attachment()
            .is_some_and(|attachment| attachment.at_commit)
    }

    /// The role that reads it. A table's owner can make any query on it run code of theirs, so a
    /// role with all the owner's rights and more, such as a superuser, lends none of its own.
    pub fn reader(&self, table: &Relation) -> Oid {
        match self.usage {
            Usage::Read(Some(role)) if !role::includes(role, table.owner) => role,
            _ => table.owner,
        }
    }

    /// Stores it, in place of any source of the same series on the same column.
    pub fn store(&self) -> Result<()> {
        self.remove()?;
        let (condition, attachment) = (self.condition.as_ref(), self.attachment());
        let role = match self.usage {
            Usage::Read(role) => role,
            Usage::Attached(_) => None,
        };
        spi::execute_as_owner(
            STORE,
            &[
                &self.series,
                &self.table,
                &self.column,
                &self.scope_column,
                &self.date_column,
                &condition.map(|condition| condition.written.as_str()),
                &condition.map(|condition| condition.template.as_str()),
                &condition.map(|condition| condition.columns.clone()),
                &role,
                &attachment.map(|attachment| attachment.trigger.as_str()),
                &self.is_at_commit(),
                &attachment.map(|attachment| attachment.search_path.as_str()),
            ],
        )
    }

    pub fn remove(&self) -> Result<()> {
        spi::execute_as_owner(REMOVE, &[&self.series, &self.table, &self.column])
    }

    /// Its columns in `table`, if they are there and have types that can serve.
    pub fn columns(&self, table: &Relation) -> Result<Columns> {
        let find = |name: &String, fits: fn(&Column) -> bool, types: &str| {
            let column = table
                .column(name)
                .ok_or_else(|| self.no_column(table, name))?;
            match fits(&column) {
                true => Ok(column),
                false => Err(self.refusal(
                    table,
                    &format!("{} is not {types}", quoted(name)),
                    "Choose a column of such a type.",
                )),
            }
        };
        let number = |c: &Column| c.kind.is_text() || c.kind.is_integer();
        let scope = |name| {
            find(
                name,
                |c| c.kind.is_scope(),
                "text, a number, a uuid or an enum",
            )
        };
        let date = |name| find(name, |c| c.kind.is_date(), "a date or a timestamp");
        Ok(Columns {
            number: find(&self.column, number, "text or an integer")?,
            scope: self.scope_column.as_ref().map(scope).transpose()?,
            date: self.date_column.as_ref().map(date).transpose()?,
        })
    }

    pub fn no_column(&self, table: &Relation, name: &str) -> Error {
        let reason = format!("there is no column {}", quoted(name));
        self.refusal(table, &reason, "Name a column of that table.")
    }

    /// `schema.table.column`, for messages.
    pub fn place(&self, table: &Relation) -> String {
        format!("{}.{}", table.name, quoted(&self.column))
    }

    #[cold]
    pub fn refusal(&self, table: &Relation, reason: &str, hint: &str) -> Error {
        Error::invalid(
            format!(
                "series \"{}\" on {}: {reason}",
                self.series,
                self.place(table)
            ),
            hint,
        )
    }
}
