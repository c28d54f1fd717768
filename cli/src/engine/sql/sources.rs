//! Finding the sources in the application's tables, and reading the numbers in their rows.

use serialno_core::plan::{ColumnKind, Highest};
use serialno_core::{At, Definition, Locator, Source, SourceRow, Value};
use time::OffsetDateTime;

use super::Session;
use super::dialect::Blueprint;
use crate::args::Routines;
use crate::engine::stored::Series;
use crate::engine::tables::{Filled, Resolved, Tables};
use crate::error::{Error, Result};

/// Sources, sorted into those that can be found and those that cannot.
#[derive(Default)]
pub struct Resolution {
    pub found: Vec<Resolved>,
    pub broken: Vec<(Source, Error)>,
}

impl Resolution {
    pub fn new<'a>(
        session: &mut Session,
        sources: impl IntoIterator<Item = &'a Source>,
    ) -> Result<Self> {
        Self::among(&mut Tables::default(), session, sources)
    }

    /// As [`Resolution::new`], where some `tables` have been looked up already.
    pub fn among<'a>(
        tables: &mut Tables,
        session: &mut Session,
        sources: impl IntoIterator<Item = &'a Source>,
    ) -> Result<Self> {
        let mut resolution = Self::default();
        for source in sources {
            match session.resolve(tables, source)? {
                Ok(resolved) => resolution.found.push(resolved),
                Err(error) => resolution.broken.push((source.clone(), error)),
            }
        }
        Ok(resolution)
    }

    /// The sources, unless one of them cannot be found.
    pub fn whole(mut self) -> Result<Vec<Resolved>> {
        self.broken
            .pop()
            .map_or(Ok(self.found), |(_, error)| Err(error))
    }

    pub fn blueprint<'a>(
        &'a self,
        series: &'a Series,
        routines: Routines,
        definer: Option<&'a str>,
    ) -> Blueprint<'a> {
        let broken = self.broken.iter().map(|(source, _)| source);
        Blueprint {
            series,
            filled: Filled::all(&self.found, series),
            broken: broken.filter(|source| source.attached).collect(),
            routines,
            definer,
        }
    }
}

/// A locator for rows of any period.
pub fn locator(series: &Definition) -> Locator<'_> {
    Locator::new(series, OffsetDateTime::now_utc().year() as u16)
}

impl Session<'_> {
    pub(super) fn resolve(
        &mut self,
        tables: &mut Tables,
        source: &Source,
    ) -> Result<Result<Resolved>> {
        tables.resolve(source, |name| self.dialect.describe(self.db, name))
    }

    /// The highest number that `sources` hold for each counter of `series`.
    pub(super) fn highest<'a>(
        &mut self,
        series: &Definition,
        sources: impl IntoIterator<Item = &'a Resolved>,
    ) -> Result<Highest> {
        let (mut highest, mut locator) = (Highest::default(), locator(series));
        for source in sources {
            self.scan(
                series,
                source,
                None,
                |SourceRow {
                     value, scope, date, ..
                 }| {
                    if let Some((key, number)) =
                        value.and_then(|it| locator.locate(it, scope, date))
                    {
                        highest.note(key, number);
                        if let Some(date) = date.filter(|_| source.source.chronological) {
                            highest.note_day(key, date);
                        }
                    }
                },
            )?;
        }
        Ok(highest)
    }

    /// Gives `each` the rows of `source` that hold anything, and those that are `due`.
    pub(super) fn scan(
        &mut self,
        series: &Definition,
        resolved: &Resolved,
        due: Option<&str>,
        mut each: impl FnMut(SourceRow),
    ) -> Result<()> {
        let (dialect, Resolved { source, column, .. }) = (self.dialect, resolved);
        let scope = resolved.scope.as_ref().map(|it| dialect.as_text(it, ""));
        let date = resolved.date.as_ref().map(|it| dialect.as_day(it, series));
        let due = due.unwrap_or("FALSE");
        let query = format!(
            "SELECT {}, {}, {}, {due} FROM {} WHERE ({} IS NOT NULL OR {due}) AND ({}\n)",
            dialect.as_text(column, ""),
            scope.as_deref().unwrap_or("NULL"),
            date.as_deref().unwrap_or("NULL"),
            resolved.table.sql,
            self.db.language().name(&column.name),
            source.counted_rows().unwrap_or("TRUE"),
        );
        let scanned = self.db.stream(query, |row| {
            let value = row.text(0).map(|text| match column.kind {
                ColumnKind::Integer => integer(text).map_or(Value::Text(text), Value::Integer),
                _ => Value::Text(text),
            });
            let date = match row.text(2).map(At::parse) {
                Some(Ok(At::Local(date))) => Some(date),
                _ => None,
            };
            let scope = row.text(1).or(source.scope.as_deref()).unwrap_or("");
            each(SourceRow {
                value,
                scope,
                date,
                due: row.get(3)?,
            });
            Ok(())
        });
        scanned.map_err(|error| error.during(format_args!("cannot read {source}")))
    }
}

/// A decimal column prints a whole number with zeros after its point.
fn integer(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole
        .parse()
        .ok()
        .filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}
