//! One of the series that fill a column: the counter that a row gets its number from, or holds one of.

use std::rc::Rc;

use serialno_core::plan::RowRefusal;
use serialno_core::{Date, Definition, Key, Locator, Result, Source, Value};

use super::pending::{Document, Documents};
use super::settings::refuse;
use crate::pg::any::Any;
use crate::pg::relation::{Column, Folding, Relation};
use crate::pg::row_trigger::{RowTrigger, Side};
use crate::pg::time::Moment;
use crate::store::cache::Cached;
use crate::store::sources::record::{Columns, Record};
use crate::store::sources::scan;
use crate::store::sources::spelling::Spellings;
use crate::store::{records, series, year_lock};
use crate::take::numbers::Numberer;
use crate::take::{claims, follow};

/// One of the series that fill the column.
pub struct Choice {
    pub source: Rc<Source>,
    pub numberer: Numberer,
    pub record: Rc<Record>,
    pub condition: Option<String>,
    place: Place,
    /// The key of the last row, which the next most likely shares.
    key: Option<Rc<str>>,
    reader: Option<Reader>,
    documents: Documents,
}

/// Reads a row's scope and date.
struct Place {
    columns: Columns,
    folding: Option<Folding>,
    spellings: Spellings,
    buffer: String,
}

type OwnLocator = Locator<'static, Rc<Definition>>;

struct Reader {
    series: Cached<Rc<Definition>>,
    locator: OwnLocator,
}

/// A number of one of the column's series, which a row holds.
pub struct Held {
    pub choice: usize,
    pub series: Rc<Definition>,
    pub key: Rc<str>,
    pub number: i64,
    /// The row's day, where the attachment is chronological.
    pub day: Option<Date>,
}

impl Choice {
    pub fn new(record: Rc<Record>, table: &Relation) -> Result<Self> {
        let columns = record.columns(table)?;
        Ok(Self {
            source: Rc::new(record.on(table)),
            numberer: Numberer::default(),
            condition: record.condition.as_ref().map(|condition| condition.sql()),
            place: Place {
                folding: columns.scope.as_ref().and_then(Column::folding),
                columns,
                spellings: Spellings::default(),
                buffer: String::new(),
            },
            key: None,
            reader: None,
            documents: Documents::default(),
            record,
        })
    }

    #[inline]
    pub fn columns(&self) -> &Columns {
        &self.place.columns
    }

    /// Turns the numberer to the counter of the new row's scope and date, and gives its key.
    #[inline]
    pub fn turn_to_counter(&mut self, fired: &RowTrigger<impl Sized>) -> Result<Rc<str>> {
        let Columns { scope, date, .. } = &self.place.columns;
        let required = |column: &Column| {
            let refusal = RowRefusal::Null {
                column: &column.name,
            };
            (fired.value(Side::New, column)).ok_or_else(|| refuse(&self.source, refusal))
        };
        let scope = scope.as_ref().map(required).transpose()?;
        let date = date.as_ref().map(required).transpose()?;
        let scope = self.place.scope(&self.source, scope)?;
        self.numberer.series(&self.source.series)?;
        let moment = date.and_then(Any::moment).unwrap_or_else(Moment::now);
        Ok(shared(
            &mut self.key,
            self.numberer.counter(scope, moment)?.as_str(),
        ))
    }

    /// The day that the numberer has turned to, where the attachment is chronological.
    #[inline]
    pub fn day(&self) -> Option<Date> {
        (self.source.chronological).then(|| self.numberer.document().1)
    }

    /// What the new row is to be numbered with later.
    pub fn document(&mut self, fired: &RowTrigger<impl Sized>) -> Result<Rc<Document>> {
        let key = self.turn_to_counter(fired)?;
        let column = self.place.columns.number.number;
        Ok(self
            .documents
            .get(&self.record, column, key, self.numberer.document()))
    }

    #[inline]
    pub fn held(
        &mut self,
        choice: usize,
        fired: &RowTrigger<impl Sized>,
        side: Side,
        value: Value,
    ) -> Result<Option<Held>> {
        let Some((series, locator)) = Reader::of(&mut self.reader, &self.source.series)? else {
            return Ok(None);
        };
        let (scope, moment) = self.place.of(&self.source, fired, side)?;
        if series.configurable && series.year_can_vary() {
            year_lock::share(series, scope)?;
        }
        let date = moment.and_then(|it| it.date_in(&locator.series_for(scope).time_zone).ok());
        Ok(locator
            .locate(value, scope, date)
            .map(|(key, number)| Held {
                choice,
                series: series.clone(),
                key: shared(&mut self.key, key),
                number,
                day: date.filter(|_| self.source.chronological),
            }))
    }

    /// Whether an update changes the row's scope or period. A row without a date is in any period.
    pub fn is_moved(&mut self, fired: &RowTrigger<impl Sized>) -> Result<bool> {
        let Some((_, locator)) = Reader::of(&mut self.reader, &self.source.series)? else {
            return Ok(false);
        };
        let mut place = |side| -> Result<_> {
            let (scope, moment) = self.place.of(&self.source, fired, side)?;
            let zone = &locator.series_for(scope).time_zone;
            Ok((
                scope.to_owned(),
                moment.and_then(|it| it.date_in(zone).ok()),
            ))
        };
        let ((old_scope, old_date), (new_scope, new_date)) = (place(Side::Old)?, place(Side::New)?);
        let (old_date, new_date) = old_date.zip(new_date).unwrap_or((Date::ANY, Date::ANY));
        Ok(locator.key_for(&old_scope, Some(old_date))
            != locator.key_for(&new_scope, Some(new_date)))
    }
}

impl Place {
    #[inline]
    fn of<'a>(
        &'a mut self,
        source: &'a Source,
        fired: &RowTrigger<'a, impl Sized>,
        side: Side,
    ) -> Result<(&'a str, Option<Moment>)> {
        let value = |column: &Option<Column>| fired.value(side, column.as_ref()?);
        let (scope, date) = (value(&self.columns.scope), value(&self.columns.date));
        Ok((self.scope(source, scope)?, date.and_then(Any::moment)))
    }

    #[inline]
    fn scope<'a>(&'a mut self, source: &'a Source, value: Option<Any<'a>>) -> Result<&'a str> {
        match (value.and_then(|it| it.text(&mut self.buffer)), self.folding) {
            (None, _) => Ok(source.scope.as_deref().unwrap_or("")),
            (Some(scope), None) => Ok(scope),
            (Some(scope), Some(folding)) => self.spellings.recorded(&source.series, folding, scope),
        }
    }
}

impl Reader {
    /// None where a restore has yet to load the series.
    #[inline]
    fn of<'a>(
        reader: &'a mut Option<Self>,
        name: &str,
    ) -> Result<Option<(&'a Rc<Definition>, &'a mut OwnLocator)>> {
        if reader.as_ref().is_none_or(|it| it.series.fresh().is_none()) {
            let Some(series) = series::find(name)? else {
                return Ok(None);
            };
            // Making the locator can bring news of a change, which must leave this stale.
            let cached = Cached::load(|| Ok(series.clone()))?;
            *reader = Some(Self {
                locator: scan::locator(series.clone(), scan::this_year(&series)?),
                series: cached,
            });
        }
        Ok((reader.as_mut()).and_then(|it| Some((it.series.last()?, &mut it.locator))))
    }
}

impl Held {
    /// Moves its counter up to it, whatever becomes of the row.
    #[inline]
    pub fn follow(&self) -> Result<()> {
        let key = Key::new(&self.key)?;
        follow::follow(&self.series, key, self.number)?;
        if let Some(day) = self.day {
            claims::change(key, |_, _| ())?;
            records::raise_latest_day(key, day)?;
        }
        Ok(())
    }
}

#[inline]
fn shared(last: &mut Option<Rc<str>>, key: &str) -> Rc<str> {
    match last {
        Some(last) if **last == *key => last.clone(),
        _ => last.insert(key.into()).clone(),
    }
}
