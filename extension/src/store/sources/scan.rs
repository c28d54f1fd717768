//! Reading the rows that a series' sources hold.

use std::ops::Deref;
use std::rc::Rc;
use std::time::Instant;

use serialno_core::plan::Highest;
use serialno_core::{Definition, Locator, Result, Source, SourceRow};

use super::condition::Condition;
use super::record::{Columns, Record};
use super::registry::{self, Records};
use super::search::{Filter, reference};
use super::spelling::{self, Spellings};
use crate::pg::datum::ToSql;
use crate::pg::relation::{Folding, Relation};
use crate::pg::time::Moment;
use crate::pg::{catalog, cursor, memory, role};
use crate::store::held;
use crate::store::settings::{self, Configured};

/// A source whose table is locked.
pub struct Open {
    pub record: Rc<Record>,
    pub source: Source,
    pub table: Relation,
    pub columns: Columns,
}

/// One reading of some sources. Use it within [`cursor::in_newest_snapshot`].
pub struct Scan<'a> {
    pub series: &'a Definition,
    pub spellings: Spellings,
    /// When to give up.
    pub deadline: Option<Instant>,
    /// The year that a two-digit one is closest to.
    pub near: u16,
}

/// The sources of `series`, or those that are read for one scope.
pub fn open(series: &Definition, scope: Option<&str>) -> Result<Vec<Open>> {
    let serves = |record: &Record| scope.is_none_or(|scope| record.source.serves(scope));
    open_among(series, || registry::of_series(&series.name), serves)
}

/// The `wanted` ones of the sources that `list` gives. Take the snapshot afterwards, or it could
/// predate a rewrite of a table.
pub fn open_among(
    series: &Definition,
    list: impl Fn() -> Result<Records>,
    wanted: impl Fn(&Record) -> bool,
) -> Result<Vec<Open>> {
    let records = loop {
        let version = catalog::version();
        let records: Vec<_> = list()?.iter().filter(|it| wanted(it)).cloned().collect();
        (records.iter()).for_each(|record| Relation::lock_to_read(record.table));
        // What held a lock may have renamed a column.
        if version == catalog::version() {
            break records;
        }
    };
    let with_table = |record: Rc<Record>| Some((Relation::find(record.table)?, record));
    let records = records.into_iter().filter_map(with_table);
    records
        .map(|(table, record)| Open::new(series, record, table))
        .collect()
}

/// A locator that reads each scope's rows under its own settings and its one spelling.
pub fn locator<'a, S: Deref<Target = Definition>>(series: S, near: u16) -> Locator<'a, S> {
    let (name, folding) = (series.name.clone(), spelling::folding(&series.name));
    let mut locator = Locator::new(series, near);
    if let Some(folding) = folding {
        let name = name.clone();
        locator = locator.with_spellings(move |scope| spelling::find(&name, folding, scope));
    }
    locator.with_settings(move |scope| {
        settings::find(&name, scope).expect("a configurable series has the table")
    })
}

/// The present year, by which a two-digit one is read.
pub fn this_year(series: &Definition) -> Result<u16> {
    Ok(Moment::now().date_in(&series.time_zone)?.year())
}

impl Open {
    /// The caller has locked `table`, which is that of `record` or a child of it.
    pub fn new(series: &Definition, record: Rc<Record>, table: Relation) -> Result<Self> {
        let (source, columns) = (record.on(&table), record.columns(&table)?);
        let is_integer = columns.number.kind.is_integer();
        series.check_source(&source.to_string(), is_integer, columns.date.is_some())?;
        Ok(Self {
            record,
            source,
            table,
            columns,
        })
    }

    /// Only an attachment chooses its rows' counters, so only there do spellings share one.
    pub fn folding(&self) -> Option<Folding> {
        let scope = self.columns.scope.as_ref();
        scope.filter(|_| self.source.attached)?.folding()
    }

    fn query(&self, filter: &Filter, due: &str) -> String {
        let Columns {
            number,
            scope,
            date,
        } = &self.columns;
        let [scope, date] =
            [scope, date].map(|column| column.as_ref().map_or("NULL".into(), reference));
        let counted = self
            .source
            .counted_rows()
            .and(self.record.condition.as_ref());
        format!(
            "SELECT {}, {scope}, {date}, ({due})::int FROM {} AS new WHERE ({}) AND ({})",
            reference(number),
            self.table.name,
            filter.sql,
            counted.map_or("true".into(), Condition::sql),
        )
    }
}

impl<'a> Scan<'a> {
    pub fn new(series: &'a Definition) -> Result<Self> {
        Ok(Self {
            series,
            spellings: Spellings::default(),
            deadline: None,
            // This also refuses an unknown zone, under which every row would seem to have no date.
            near: this_year(series)?,
        })
    }

    pub fn locator(&self) -> Locator<'a> {
        locator(self.series, self.near)
    }

    /// Notes the numbers and days of the `wanted` keys among the rows that pass `filter`. False if
    /// the deadline came first.
    pub fn note(
        &mut self,
        open: &Open,
        filter: &Filter,
        wanted: impl Fn(&str) -> bool,
        highest: &mut Highest,
    ) -> Result<bool> {
        let mut locator = self.locator();
        self.rows(open, filter, "false", |row| {
            let found = (row.value).and_then(|value| locator.locate(value, row.scope, row.date));
            if let Some((key, number)) = found.filter(|(key, _)| wanted(key)) {
                highest.note(key, number);
                if let Some(day) = row.date.filter(|_| open.source.chronological) {
                    highest.note_day(key, day);
                }
            }
        })
    }

    /// Visits each row that passes `filter`. `due` is SQL for that field of the row.
    pub fn rows(
        &mut self,
        open: &Open,
        filter: &Filter,
        due: &str,
        mut visit: impl FnMut(SourceRow),
    ) -> Result<bool> {
        let (series, source, folding) = (self.series, &open.source, open.folding());
        let reader = open.record.reader(&open.table);
        let hint = "The role that added the source must be able to read all of its rows. \
                    Grant it that, or call serialno.add_source again as a role that can.";
        let Some(reader_name) = role::name(reader) else {
            return Err(source.refusal("the role that added this source has been dropped", hint));
        };
        let arguments: Vec<&dyn ToSql> = filter.arguments.iter().map(|text| text as _).collect();
        let (mut number_buffer, mut scope_buffer) = (String::new(), String::new());
        let mut configured = Configured::default();
        let read = || {
            cursor::stream(
                &open.query(filter, due),
                &arguments,
                |[number, scope, date, due]| {
                    let scope = scope.and_then(|scope| scope.text(&mut scope_buffer));
                    let value = number.and_then(|number| number.number(&mut number_buffer));
                    let scope = match (scope, folding) {
                        (Some(scope), Some(folding)) => {
                            self.spellings.of(&series.name, folding, scope)
                        }
                        _ => scope.or(source.scope.as_deref()).unwrap_or(""),
                    };
                    visit(SourceRow {
                        value,
                        scope,
                        date: date
                            .and_then(|date| configured.day(series, scope, date.moment()?).ok()),
                        // A decimal such as 1.5 is no value, and no blank either.
                        due: value.is_some() == number.is_some()
                            && due.and_then(|due| due.integer()) == Some(1),
                    });
                    memory::check()?;
                    Ok(self
                        .deadline
                        .is_none_or(|deadline| Instant::now() < deadline))
                },
            )
        };
        let what = || {
            format!(
                "series \"{}\" cannot read {source} as role \"{reader_name}\"",
                series.name
            )
        };
        let read = || role::explaining(what, hint, || role::read_as(reader, read));
        if !open.table.is_partitioned {
            return read();
        }
        // Otherwise the query would start by writing counters, whose locks must stay.
        held::settle()?;
        cursor::keeping_no_locks(read)
    }
}
