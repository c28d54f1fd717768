//! A source as the extension stores it, and its columns in a table.

use pgrx::pg_sys::Oid;
use serialno_core::{Result, Source, plan};

use super::condition::Condition;
use super::describe;
use crate::pg::relation::{Column, Relation};
use crate::pg::role;
use crate::store::series;

#[derive(PartialEq, Eq)]
pub struct Record {
    /// Its table has no name here, since that can change. [`Record::on`] gives it one.
    pub source: Source,
    pub table: Oid,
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
    pub stem: String,
    /// For the table's own triggers, when a number is written by an UPDATE.
    pub search_path: String,
}

/// A source's columns, in its table or in one of its children.
pub struct Columns {
    pub number: Column,
    pub scope: Option<Column>,
    pub date: Option<Column>,
}

impl Record {
    /// The source, with the present name of `table`.
    pub fn on(&self, table: &Relation) -> Source {
        Source {
            table: table.name.clone(),
            ..self.source.clone()
        }
    }

    #[inline]
    pub fn attachment(&self) -> Option<&Attachment> {
        match &self.usage {
            Usage::Attached(attachment) => Some(attachment),
            Usage::Read(_) => None,
        }
    }

    #[inline]
    pub fn stem(&self) -> Option<&str> {
        self.attachment().map(|attachment| &*attachment.stem)
    }

    /// The columns that its condition tests.
    pub fn tested(&self) -> &[String] {
        self.condition.as_ref().map_or(&[], |it| &it.columns)
    }

    /// The role that reads it. A table's owner can make any query on it run code of theirs, so a
    /// role with all the owner's rights and more, such as a superuser, lends none of its own.
    pub fn reader(&self, table: &Relation) -> Oid {
        match self.usage {
            Usage::Read(Some(role)) if !role::includes(role, table.owner) => role,
            _ => table.owner,
        }
    }

    /// Its columns in `table`, if they are there and have types that can serve.
    pub fn columns(&self, table: &Relation) -> Result<Columns> {
        let source = &self.source;
        let find = |name: &String, fits: fn(plan::ColumnKind) -> bool| {
            (table.column(name)).filter(|column| fits(describe::kind(column)))
        };
        let optional = |name: &Option<String>, fits| match name {
            Some(name) => find(name, fits).map(Some),
            None => Some(None),
        };
        let columns = || {
            Some(Columns {
                number: find(&source.column, plan::ColumnKind::holds_numbers)?,
                scope: optional(&source.scope_column, plan::ColumnKind::is_scope)?,
                date: optional(&source.date_column, plan::ColumnKind::is_date)?,
            })
        };
        if let Some(columns) = columns() {
            return Ok(columns);
        }
        let (series, described) = (series::require(&source.series)?, self.outline(table));
        let checked = plan::check_source(&series, &self.on(table), &described);
        Err(checked.expect_err("a column does not fit"))
    }

    /// The columns of `table` that it uses, without their defaults and indexes.
    pub fn outline(&self, table: &Relation) -> plan::Table {
        let source = &self.source;
        let others = source.scope_column.iter().chain(&source.date_column);
        describe::outline(table, others.chain(self.tested()).chain([&source.column]))
    }
}
