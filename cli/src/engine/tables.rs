//! Sources as the application's tables have them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serialno_core::plan::{self, Column, Folding, Notice, Sharer, Table};
use serialno_core::{Definition, Source};

use super::stored::Series;
use crate::connection::Connection;
use crate::error::{Error, Result};

/// A table or view that exists.
pub struct Described {
    /// The one spelling that is stored and shown.
    pub name: String,
    /// Its name in a statement, whatever the connection's settings.
    pub sql: String,
    pub table: Table,
}

/// A source whose table and columns exist.
#[derive(Clone)]
pub struct Resolved {
    /// With its table and columns spelt as the database spells them.
    pub source: Source,
    pub table: Arc<Described>,
    pub column: Column,
    pub scope: Option<Column>,
    pub date: Option<Column>,
    /// The columns that its condition names.
    pub tested: Vec<String>,
}

/// The tables that have been looked up, by the name that was given.
#[derive(Default)]
pub struct Tables(BTreeMap<String, Option<Arc<Described>>>);

impl Tables {
    /// The inner error names the table or column that is missing.
    pub fn resolve(
        &mut self,
        source: &Source,
        describe: impl FnOnce(&str) -> Result<Option<Described>>,
    ) -> Result<Result<Resolved>> {
        if !self.0.contains_key(&source.table) {
            let found = describe(&source.table)?.map(Arc::new);
            (self.0).extend(found.iter().map(|it| (it.name.clone(), Some(it.clone()))));
            self.0.insert(source.table.clone(), found);
        }
        Ok(match &self.0[&source.table] {
            Some(table) => Resolved::new(source, table),
            None => Err(Error::no_table(&source.table)),
        })
    }
}

impl Resolved {
    fn new(source: &Source, described: &Arc<Described>) -> Result<Self> {
        let table = &described.table;
        let find = |name: &String| match described.find(name) {
            Some(column) => Ok(column.clone()),
            None => table.column(source, name).cloned(),
        };
        let column = find(&source.column)?;
        let scope = source.scope_column.as_ref().map(find).transpose()?;
        let date = source.date_column.as_ref().map(find).transpose()?;
        let names = words(source.condition.as_deref().unwrap_or(""));
        let mut tested: Vec<String> = (names
            .iter()
            .filter_map(|word| described.find(word))
            .map(|it| it.name.clone()))
        .collect();
        tested.sort();
        tested.dedup();
        Ok(Self {
            source: Source {
                table: described.name.clone(),
                column: column.name.clone(),
                scope_column: scope.as_ref().map(|it| it.name.clone()),
                date_column: date.as_ref().map(|it| it.name.clone()),
                ..source.clone()
            },
            table: described.clone(),
            column,
            scope,
            date,
            tested,
        })
    }

    /// The column, whichever series it is a source of.
    pub fn place(&self) -> (&str, &str) {
        (&self.source.table, &self.source.column)
    }

    /// Its scope column, if that takes several spellings as one.
    pub fn folding(&self) -> Option<(&Column, &Folding)> {
        let scope = self.scope.as_ref()?;
        Some((scope, scope.folding.as_ref()?))
    }

    /// Refuses a condition that is not one expression over the table's columns.
    pub fn check_condition(&self, db: &mut Connection) -> Result<()> {
        let Some(condition) = &self.source.condition else {
            return Ok(());
        };
        let query = format!(
            "SELECT 1 FROM {} WHERE ({condition}\n) LIMIT 0",
            self.table.sql
        );
        db.prepare(&query).map_err(|error| Error {
            hint: "Write it as in a WHERE on that table.".into(),
            ..error.during(format_args!("the condition of {}", self.source))
        })
    }

    /// What `core` says to it as a source of `series`, beside the `attachments` on its column.
    pub fn check(&self, series: &Definition, attachments: &[Sharer]) -> Result<Vec<Notice>> {
        let (source, table) = (&self.source, &self.table.table);
        Ok(match source.attached {
            true => plan::check_attachment((source, series), table, &self.tested, attachments)?,
            false => plan::check_source(series, source, table).map(|()| Vec::new())?,
        })
    }
}

impl Described {
    /// The column of exactly this name, or else one that differs from it only in case.
    pub fn find(&self, name: &str) -> Option<&Column> {
        let columns = || self.table.columns.iter();
        let lower = name.to_lowercase();
        let exact = columns().find(|it| it.name == name);
        exact.or_else(|| columns().find(|it| it.name.to_lowercase() == lower))
    }
}

/// An attached column.
pub struct Filled<'a> {
    /// Never empty, and in the order in which a row tries them.
    pub attachments: Vec<(&'a Resolved, &'a Definition)>,
}

impl<'a> Filled<'a> {
    /// The attached columns among `sources` whose series exist.
    pub fn all(sources: &'a [Resolved], series: &'a Series) -> Vec<Self> {
        let mut by_column = BTreeMap::<_, Vec<_>>::new();
        for it in sources.iter().filter(|it| it.source.attached) {
            if let Some(series) = series.get(&it.source.series) {
                by_column.entry(it.place()).or_default().push((it, series));
            }
        }
        let filled = |mut attachments: Vec<(&'a Resolved, &'a Definition)>| {
            plan::fill_order(&mut attachments, |it| &it.0.source);
            Self { attachments }
        };
        by_column.into_values().map(filled).collect()
    }

    /// Any of its attachments, for what they have in common.
    pub fn first(&self) -> &'a Resolved {
        self.attachments[0].0
    }

    pub fn sharers(&self) -> Vec<Sharer<'a>> {
        self.attachments
            .iter()
            .map(|it| (&it.0.source, it.1))
            .collect()
    }
}

/// The words and quoted names in `sql`, outside its strings.
fn words(sql: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quote = None;
    for c in sql.chars() {
        let in_word = match quote {
            Some(open) if c == open => {
                quote = None;
                false
            }
            Some(open) => open != '\'',
            None => {
                quote = Some(c).filter(|c| ['\'', '"', '`'].contains(c));
                c.is_alphanumeric() || c == '_' || c == '$'
            }
        };
        match words.last_mut() {
            Some(word) if in_word => word.push(c),
            Some(word) if word.is_empty() => {}
            _ => words.push(String::new()),
        }
    }
    words
}
