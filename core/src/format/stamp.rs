//! What a formatted number shows of its date, and which date that is.

use super::{Field, Fields, MONTH_NAMES};
use crate::date::digits_value;
use crate::{Date, Reset};

/// What a formatted number shows of its date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp([u16; Field::ALL.len()]);

impl Stamp {
    const ABSENT: u16 = u16::MAX;
    pub const EMPTY: Self = Self([Self::ABSENT; Field::ALL.len()]);

    pub fn get(&self, field: Field) -> Option<u16> {
        Some(self.0[field as usize]).filter(|&value| value != Self::ABSENT)
    }

    fn fields(&self) -> Fields {
        (Field::ALL.into_iter().filter(|&it| self.get(it).is_some())).collect()
    }

    /// Whether it shows which period of such a series its document is in.
    pub fn tells(&self, reset: Reset, year_starts: u8) -> bool {
        self.fields().tell(reset, year_starts)
    }

    /// Whether a document of this date would show the same.
    pub fn fits(&self, date: Date, year_starts: u8) -> bool {
        (Field::ALL.into_iter()).all(|field| self.agrees(field, date, year_starts))
    }

    fn agrees(&self, field: Field, date: Date, year_starts: u8) -> bool {
        (self.get(field)).is_none_or(|value| value == field.value(date, year_starts))
    }

    /// The first date that would show the same. A two-digit year is the one closest to `near`.
    ///
    /// Unless the tokens tell the very day, those of days and weeks need only be in their range.
    pub fn date(&self, year_starts: u8, near: u16) -> Option<Date> {
        let in_range = |field: Field| {
            (self.get(field).zip(field.range())).is_none_or(|(value, range)| range.contains(&value))
        };
        Field::ALL.into_iter().all(in_range).then_some(())?;
        let fields = self.fields();
        let year = match self.year(&Field::YEARS, near) {
            // The last fiscal year ends in 10000, which prints as 0000.
            Some(0) => 10_000,
            year => year.unwrap_or(Date::ANY.year().into()),
        };
        let shown = |field| self.get(field).map_or(1, i32::from);
        let candidate = |year, month| match fields.count_days_of_a_year() {
            true if month > 1 => None,
            true => Date::checked(year, 1, 1)?.plus_days(shown(Field::DayOfYear) - 1),
            false if fields.count_days_of_a_month() => {
                Date::checked(year, month, shown(Field::Day))
            }
            false => Date::checked(year, month, 1),
        };
        let counts = |field: &Field| fields.tell_the_day() || !field.follows_days();
        let fits = |date: &Date| {
            (Field::ALL.into_iter().filter(counts)).all(|it| self.agrees(it, *date, year_starts))
        };
        (year - 1..=year + 1)
            .flat_map(|year| (1..=12).filter_map(move |month| candidate(year, month)))
            .find(fits)
    }

    /// A day of the period that it shows, in a series with this reset. None if it shows none.
    pub fn date_for(&self, reset: Reset, year_starts: u8, near: u16) -> Option<Date> {
        self.tells(reset, year_starts).then_some(())?;
        let date = self.date(year_starts, near)?;
        if reset != Reset::Weekly || self.fields().tell_the_day() {
            return Some(date);
        }
        let year = self.year(&Field::WEEK_YEARS, near)?;
        Date::thursday(year, self.get(Field::Week)?.into())
    }

    /// The first of these years that is shown whole, or else the first that is shown at all.
    fn year(&self, years: &[Field], near: u16) -> Option<i32> {
        let first = |width| {
            let mut years = years.iter().filter(|field| field.width() == width);
            years.find_map(|&field| self.get(field).map(i32::from))
        };
        let earliest = i32::from(near) - 50;
        first(4).or_else(|| Some(earliest + (first(2)? - earliest).rem_euclid(100)))
    }

    #[inline]
    pub(super) fn set(&mut self, field: Field, text: &[u8]) -> Option<()> {
        let value = match field {
            Field::MonthName => MONTH_NAMES.iter().position(|it| it.as_bytes() == text)? as u16 + 1,
            _ => digits_value(text)? as u16,
        };
        let before = std::mem::replace(&mut self.0[field as usize], value);
        (before == Self::ABSENT || before == value).then_some(())
    }
}
