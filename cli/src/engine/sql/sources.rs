//! Finding the sources in the application's tables, and reading the numbers in their rows.

use serialno_core::plan::{ColumnKind, Highest};
use serialno_core::sql::{self, Language, Own};
use serialno_core::{At, Definition, Key, Locator, Source, SourceRow, Value};
use time::OffsetDateTime;

use super::dialect::{Blueprint, Dialect};
use super::{Session, spellings};
use crate::args::Routines;
use crate::engine::records;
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

impl Session<'_> {
    pub(super) fn resolve(
        &mut self,
        tables: &mut Tables,
        source: &Source,
    ) -> Result<Result<Resolved>> {
        tables.resolve(source, |name| self.dialect.describe(self.db, name))
    }

    /// A locator for the rows of `sources`, in any period.
    pub(super) fn locator<'a>(
        &mut self,
        series: &'a Definition,
        sources: &[&Resolved],
    ) -> Result<Locator<'a>> {
        let settings = records::settings(self.db, series)?;
        let spellings = self.shown_spellings(series, sources)?;
        let locator = Locator::new(series, OffsetDateTime::now_utc().year() as u16);
        Ok(locator
            .with_settings(move |scope| settings.get(scope).cloned())
            .with_spellings(move |scope| spellings.get(scope).cloned()))
    }

    /// The highest number that `sources` hold for each counter of `series`, or of one of its scopes.
    pub(super) fn highest<'a>(
        &mut self,
        series: &Definition,
        sources: impl IntoIterator<Item = &'a Resolved>,
        only: Option<&str>,
    ) -> Result<Highest> {
        let sources: Vec<&Resolved> = sources.into_iter().collect();
        let (mut highest, mut locator) = (Highest::default(), self.locator(series, &sources)?);
        let is_wanted = |key: &str| {
            only.is_none_or(|scope| Key::new(key).is_ok_and(|key| series.is_of_scope(key, scope)))
        };
        for source in sources {
            let among = only.and_then(|scope| rows_of(series, source, scope, self.db.language()));
            self.scan(series, source, among.as_deref(), None, |row| {
                let found = row
                    .value
                    .and_then(|it| locator.locate(it, row.scope, row.date));
                if let Some((key, number)) = found.filter(|it| is_wanted(it.0)) {
                    highest.note(key, number);
                    if let Some(date) = row.date.filter(|_| source.source.chronological) {
                        highest.note_day(key, date);
                    }
                }
            })?;
        }
        Ok(highest)
    }

    /// Gives `each` the rows of `source` that hold anything, and those that are `due`. It
    /// reads only those `among` which a condition holds.
    pub(super) fn scan(
        &mut self,
        series: &Definition,
        resolved: &Resolved,
        among: Option<&str>,
        due: Option<&str>,
        mut each: impl FnMut(SourceRow),
    ) -> Result<()> {
        let (dialect, Resolved { source, column, .. }) = (self.dialect, resolved);
        let scope = scope_of(dialect, resolved, self.db.language());
        let compiled = for_scope(series, &scope, self.db.language());
        let date = resolved
            .date
            .as_ref()
            .map(|it| dialect.as_day(it, &compiled));
        let due = due.unwrap_or("FALSE");
        // A policy that hid rows would leave a counter behind them. This makes that an error.
        let every_row = match self.db.language() {
            Language::Postgres => "SET LOCAL row_security = off; ",
            Language::MySql => "",
        };
        let query = format!(
            "{every_row}SELECT {}, {scope}, {}, {due} FROM {} WHERE ({} IS NOT NULL OR {due}) AND ({}\n) AND {}",
            dialect.as_text(column, ""),
            date.as_deref().unwrap_or("NULL"),
            resolved.table.sql,
            self.db.language().name(&column.name),
            source.counted_rows().unwrap_or("TRUE"),
            among.unwrap_or("TRUE"),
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
            let scope = row.text(1).unwrap_or("");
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

/// A condition that an index can serve, and that every row with a number of `scope` meets.
fn rows_of(
    series: &Definition,
    source: &Resolved,
    scope: &str,
    language: Language,
) -> Option<String> {
    let column = (source.scope.as_ref()).filter(|it| it.kind == ColumnKind::Integer)?;
    let id = scope
        .parse::<i64>()
        .ok()
        .filter(|_| !series.shows_scope())?;
    Some(format!("{} = {id}", language.name(&column.name)))
}

/// SQL for the scope of a source's row, which may be null.
pub fn scope_of(dialect: &dyn Dialect, source: &Resolved, language: Language) -> String {
    let Some(scope) = &source.scope else {
        return language.text(source.source.scope.as_deref().unwrap_or(""));
    };
    let Some(folding) = &scope.folding else {
        return dialect.as_text(scope, "");
    };
    let text = dialect.as_text(scope, &format!("{}.", source.table.sql));
    spellings::spelt(language, &source.source.series, folding, &text)
}

/// `series` under the stored settings of the scope that `scope` gives for each row.
pub fn for_scope<'a>(series: &'a Definition, scope: &str, language: Language) -> sql::Series<'a> {
    let (table, name) = (
        records::names(language).settings,
        language.text(&series.name),
    );
    // The settings' columns get other names, or they would hide the table's from `scope`.
    let [prefix, past_prefixes, time_zone, year_starts] =
        ["prefix", "past_prefixes", "time_zone", "year_starts"].map(|setting| {
            format!(
                "(SELECT serialno_value FROM (SELECT scope AS serialno_scope, {setting} AS serialno_value
                  FROM {table} WHERE series = {name}) serialno_own WHERE serialno_scope = RTRIM({scope}))"
            )
        });
    series.sql(language).with(Own {
        prefix: &prefix,
        past_prefixes: &past_prefixes,
        time_zone: &time_zone,
        year_starts: &year_starts,
    })
}

/// A decimal column prints a whole number with zeros after its point.
fn integer(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole
        .parse()
        .ok()
        .filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}
