//! Sources: which columns can hold a series' numbers, and where a counter's numbers are in them.

use crate::format::push_scope;
use crate::{Base, Definition, Error, Field, Format, Part, Period, Reset, Result};

/// One way in which a counter's numbers may be stored, for finding them by index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// They start with this text, and a digit follows it. But see
    /// [`Definition::searches_meet_letters`].
    pub prefix: String,
    /// They do not show their scope, so the source's scope column gives it.
    pub by_scope: bool,
    /// They do not show their period, so the source's date column gives it.
    pub by_date: bool,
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
            part => matches!(
                part,
                Part::Date(Field::Month | Field::Day | Field::DayOfYear | Field::Week)
            ),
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
            |series: &Self, format: &Format| series.shape(format, None, series.rule().max, true);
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

    /// Whether any of its formats, past ones too, prints the scope.
    pub fn shows_scope(&self) -> bool {
        self.formats().any(Format::has_scope)
    }

    /// Whether a capital letter can follow a [`Search::prefix`] in place of the digit.
    pub fn searches_meet_letters(&self) -> bool {
        let has_letters = |format: &Format| {
            format.base() != Base::Decimal || format.fields().any(|it| it == Field::MonthName)
        };
        self.formats().any(has_letters)
    }

    /// The searches that together find every stored number of a counter.
    pub fn searches(&self, scope: &str, period: Option<Period>, integer: bool) -> Vec<Search> {
        let mut searches = Vec::new();
        for format in self.column_formats(integer) {
            for own in self.prefixes() {
                let free = if format.has_prefix() { own } else { scope };
                let search = Search {
                    prefix: self.fixed_start(format, free, period),
                    by_scope: !format.has_scope(),
                    by_date: self.needs_date_column(format),
                };
                if !searches.contains(&search) {
                    searches.push(search);
                }
            }
        }
        searches
    }

    /// What all numbers of a period start with. `free` is the scope or prefix.
    fn fixed_start(&self, format: &Format, free: &str, period: Option<Period>) -> String {
        let mut prefix = String::new();
        for part in format.parts() {
            match (part, period) {
                (Part::Text(text), _) => prefix.push_str(text),
                (Part::Scope { width }, _) => push_scope(&mut prefix, free, *width),
                (Part::Prefix, _) => prefix.push_str(free),
                (Part::Date(field), Some(period)) => {
                    let days = period.days(self.year_starts);
                    let mut values = days.map(|day| field.value(day, self.year_starts));
                    match values.next() {
                        Some(first) if values.all(|value| value == first) => {
                            field.write(first, &mut prefix);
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
