//! Sources: which counter a stored number belongs to, and where a counter's numbers are stored.

use foldhash::HashMap;

use crate::format::Shape;
use crate::{
    Date, Definition, Error, Field, Format, Part, Period, Reset, Result, Stamp, same_scope,
};

/// What a source's column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Text(&'a str),
    Integer(i64),
}

/// One way in which a counter's numbers may be stored, for finding them by index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// They start with this text, and a digit follows it.
    pub prefix: String,
    /// They do not show their scope, so the source's scope column gives it.
    pub by_scope: bool,
    /// They do not show their period, so the source's date column gives it.
    pub by_date: bool,
}

impl Format {
    /// Whether an integer column can hold what it prints.
    fn is_digits(&self) -> bool {
        let digits = |part: &Part| match part {
            Part::Text(text) => text.bytes().all(|byte| byte.is_ascii_digit()),
            part => *part != Part::Scope,
        };
        self.parts().iter().all(digits)
    }
}

impl Definition {
    /// The format that a column gets its numbers in. An integer column gets the bare number,
    /// unless the format prints only digits.
    #[inline]
    pub fn column_format(&self, integer: bool) -> &Format {
        let format = self.printed_format();
        match integer && !format.is_digits() {
            true => Format::bare(),
            false => format,
        }
    }

    /// Refuses a source whose rows would not show which counter they belong to.
    pub fn check_source(&self, column: &str, integer: bool, has_date_column: bool) -> Result<()> {
        let format = self.column_format(integer);
        let leading_zero = match &format.parts()[0] {
            Part::Text(text) => text.starts_with('0'),
            part => matches!(part, Part::Date(Field::Month | Field::Day)),
        };
        if integer && leading_zero {
            return Err(Error::invalid(
                format!(
                    "the integers in {column} cannot keep the leading zeros of series \"{}\"",
                    self.name
                ),
                "Make it a text column, or start the format with the year.",
            ));
        }
        if has_date_column || !self.needs_date_column(format) {
            return Ok(());
        }
        Err(Error::invalid(
            format!(
                "the numbers in {column} do not show their period in the {} series \"{}\"",
                self.reset, self.name
            ),
            "Name the column that dates each row as date_column.",
        ))
    }

    pub(crate) fn needs_date_column(&self, format: &Format) -> bool {
        self.reset != Reset::Never && format.fields().next().is_none()
    }

    /// Refuses to share a column with `other` where the two could put the same value in it.
    pub fn check_apart(&self, other: &Self, column: &str, integer: bool) -> Result<()> {
        let shape =
            |series: &Self, format: &Format| Shape::new(format, None, series.rule().max, true);
        let prints_like = |a: &Self, b: &Self| {
            let future = shape(a, a.column_format(integer));
            let mut formats = b.column_formats(integer);
            formats.any(|format| shape(b, format).meets(&future))
        };
        if !prints_like(self, other) && !prints_like(other, self) {
            return Ok(());
        }
        Err(Error::invalid(
            format!(
                "series \"{}\" and \"{}\" could put the same number in {column}",
                self.name, other.name
            ),
            "Give them formats that set them apart, such as different prefixes.",
        ))
    }

    fn column_formats(&self, integer: bool) -> impl Iterator<Item = &Format> {
        let past = self.past_formats.iter().rev();
        let past = past.filter(move |format| !integer || format.is_digits());
        std::iter::once(self.column_format(integer)).chain(past)
    }

    /// The searches that together find every stored number of a counter.
    pub fn searches(&self, scope: &str, period: Option<Period>, integer: bool) -> Vec<Search> {
        let mut searches = Vec::new();
        for format in self.column_formats(integer) {
            let search = Search {
                prefix: self.prefix(format, scope, period),
                by_scope: !format.has_scope(),
                by_date: self.needs_date_column(format),
            };
            if !searches.contains(&search) {
                searches.push(search);
            }
        }
        searches
    }

    fn prefix(&self, format: &Format, scope: &str, period: Option<Period>) -> String {
        let mut prefix = String::new();
        for part in format.parts() {
            match (part, period) {
                (Part::Text(text), _) => prefix.push_str(text),
                (Part::Scope, _) => prefix.push_str(scope),
                (Part::Date(field), Some(period)) => {
                    let days = period.days(self.year_starts);
                    let mut values = days.map(|day| field.value(day, self.year_starts));
                    match values.next() {
                        Some(first) if values.all(|value| value == first) => {
                            crate::period::push_padded(&mut prefix, first.into(), field.width());
                        }
                        _ => break,
                    }
                }
                _ => break,
            }
        }
        prefix
    }
}

/// Finds the counter of each row of a series' sources.
///
/// What the number itself shows comes before the row's other columns, since it is the text that
/// must not be printed again.
pub struct Locator<'a> {
    series: &'a Definition,
    near: u16,
    dates: HashMap<Stamp, Option<Date>>,
    /// The last row's scope and period, which the next row most likely shares, and their key.
    scope: String,
    period: Option<Period>,
    key: String,
}

impl<'a> Locator<'a> {
    const MAX_DATES: usize = 50_000;

    /// A two-digit year is read as the one closest to `near`.
    pub fn new(series: &'a Definition, near: u16) -> Self {
        Self {
            series,
            near,
            dates: HashMap::default(),
            scope: String::new(),
            period: None,
            key: String::new(),
        }
    }

    /// The key and number of a row, or None if the series would not print it.
    ///
    /// `scope` is empty where the source has no scope column or the row has null there.
    #[inline]
    pub fn locate(&mut self, value: Value, scope: &str, date: Option<Date>) -> Option<(&str, i64)> {
        let (key, number, _) = self.locate_stamped(value, scope, date)?;
        Some((key, number))
    }

    /// The key of the counter that would number a row. None if there can be none.
    pub fn key_for(&self, scope: &str, date: Option<Date>) -> Option<String> {
        let date = date.or((self.series.reset == Reset::Never).then_some(Date::ANY))?;
        self.series.key(scope, date).ok()
    }

    /// As [`Locator::locate`], with what the number shows of its date.
    #[inline]
    pub fn locate_stamped(
        &mut self,
        value: Value,
        scope: &str,
        date: Option<Date>,
    ) -> Option<(&str, i64, Stamp)> {
        let series = self.series;
        let mut digits = itoa::Buffer::new();
        let parsed = match value {
            // `char(n)` and old imports pad with spaces.
            Value::Text(text) => Some(series.read(text).or_else(|| series.read(text.trim_end()))?),
            Value::Integer(_) if series.format.is_none() && series.past_formats.is_empty() => None,
            Value::Integer(number) => series.read(digits.format(number)),
        };
        let (number, scope, stamp) = match (parsed, value) {
            (Some(parsed), _) => (parsed.number, parsed.scope.unwrap_or(scope), parsed.stamp),
            (None, Value::Integer(number)) if series.column_format(true) == Format::bare() => {
                (number, scope, Stamp::EMPTY)
            }
            (None, _) => return None,
        };
        let period = match stamp {
            Stamp::EMPTY if series.reset == Reset::Never => None,
            Stamp::EMPTY => series.period(date?),
            stamp => series.period(self.date_of(stamp)?),
        };
        if self.key.is_empty() || self.period != period || !same_scope(&self.scope, scope) {
            scope.clone_into(&mut self.scope);
            self.period = period;
            if series.write_key(scope, period, &mut self.key).is_err() {
                self.key.clear();
                return None;
            }
        }
        Some((&self.key, number, stamp))
    }

    #[inline]
    fn date_of(&mut self, stamp: Stamp) -> Option<Date> {
        if self.dates.len() == Self::MAX_DATES {
            self.dates.clear();
        }
        let date = || stamp.date(self.series.year_starts, self.near);
        *self.dates.entry(stamp).or_insert_with(date)
    }
}
