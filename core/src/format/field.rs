//! The tokens that print a part of a document's date.

use std::ops::RangeInclusive;

use crate::Date;
use crate::period::push_padded;

/// A date token. Each prints a fixed count of characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Year,
    Year2,
    Month,
    /// `JAN` to `DEC`. Every other token prints digits.
    MonthName,
    Day,
    DayOfYear,
    /// The quarter of the fiscal year.
    Quarter,
    /// The calendar year in which the fiscal year starts.
    FiscalYear,
    FiscalYear2,
    /// The calendar year in which the fiscal year ends.
    FiscalEnd,
    FiscalEnd2,
    /// The ISO week.
    Week,
    /// The year that the ISO week belongs to.
    WeekYear,
    WeekYear2,
}

pub(crate) const MONTH_NAMES: [&str; 12] = [
    "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC",
];

impl Field {
    pub const ALL: [Self; 14] = [
        Self::Year,
        Self::Year2,
        Self::Month,
        Self::MonthName,
        Self::Day,
        Self::DayOfYear,
        Self::Quarter,
        Self::FiscalYear,
        Self::FiscalYear2,
        Self::FiscalEnd,
        Self::FiscalEnd2,
        Self::Week,
        Self::WeekYear,
        Self::WeekYear2,
    ];

    /// The years that months belong to, in the order in which a reader relies on them.
    pub(crate) const YEARS: [Self; 6] = [
        Self::FiscalYear,
        Self::FiscalYear2,
        Self::FiscalEnd,
        Self::FiscalEnd2,
        Self::Year,
        Self::Year2,
    ];
    pub(crate) const CALENDAR_YEARS: [Self; 2] = [Self::Year, Self::Year2];
    pub(crate) const WEEK_YEARS: [Self; 2] = [Self::WeekYear, Self::WeekYear2];
    pub(crate) const MONTHS: [Self; 2] = [Self::Month, Self::MonthName];

    /// What stands between the braces.
    pub fn token(self) -> &'static str {
        match self {
            Self::Year => "YYYY",
            Self::Year2 => "YY",
            Self::Month => "MM",
            Self::MonthName => "MON",
            Self::Day => "DD",
            Self::DayOfYear => "DDD",
            Self::Quarter => "Q",
            Self::FiscalYear => "FY",
            Self::FiscalYear2 => "FY:2",
            Self::FiscalEnd => "FY_END",
            Self::FiscalEnd2 => "FY_END:2",
            Self::Week => "WW",
            Self::WeekYear => "GGGG",
            Self::WeekYear2 => "GG",
        }
    }

    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::Quarter => 1,
            Self::MonthName | Self::DayOfYear => 3,
            Self::Year | Self::FiscalYear | Self::FiscalEnd | Self::WeekYear => 4,
            _ => 2,
        }
    }

    /// What it shows of `date`. A month's name counts as its number.
    pub fn value(self, date: Date, year_starts: u8) -> u16 {
        let fiscal = date.fiscal_year(year_starts);
        let whole = match self {
            Self::Year | Self::Year2 => date.year(),
            Self::Month | Self::MonthName => date.month().into(),
            Self::Day => date.day().into(),
            Self::DayOfYear => date.day_of_year(),
            Self::Quarter => date.quarter(year_starts).into(),
            Self::FiscalYear | Self::FiscalYear2 => fiscal,
            Self::FiscalEnd | Self::FiscalEnd2 => fiscal + u16::from(year_starts > 1),
            Self::Week => date.iso_week().1.into(),
            Self::WeekYear | Self::WeekYear2 => date.iso_week().0,
        };
        whole % 10_u16.pow(self.width() as u32)
    }

    /// Appends one of its values.
    pub(crate) fn write(self, value: u16, out: &mut String) {
        match self {
            Self::MonthName => out.push_str(MONTH_NAMES[usize::from(value) - 1]),
            _ => push_padded(out, value.into(), self.width()),
        }
    }

    /// The values that it can have, unless it is a year.
    pub(crate) fn range(self) -> Option<RangeInclusive<u16>> {
        let last = match self {
            Self::Quarter => 4,
            Self::Month => 12,
            Self::Day => 31,
            Self::Week => 53,
            Self::DayOfYear => 366,
            _ => return None,
        };
        Some(1..=last)
    }

    /// Whether it can change within a month.
    pub(crate) fn follows_days(self) -> bool {
        matches!(
            self,
            Self::Day | Self::DayOfYear | Self::Week | Self::WeekYear | Self::WeekYear2
        )
    }
}

/// A set of date tokens, and what they tell of a date together.
#[derive(Clone, Copy)]
pub(crate) struct Fields(u16);

impl FromIterator<Field> for Fields {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(fields.into_iter().fold(0, |set, it| set | 1 << it as u16))
    }
}

impl Fields {
    pub(crate) fn has(self, field: Field) -> bool {
        self.0 & 1 << field as u16 != 0
    }

    pub(crate) fn first_of(self, fields: &[Field]) -> Option<Field> {
        fields.iter().copied().find(|&field| self.has(field))
    }

    fn any(self, fields: &[Field]) -> bool {
        self.first_of(fields).is_some()
    }

    /// A fiscal year can hold one day of the year twice, so only the calendar year will do.
    pub(crate) fn count_days_of_a_year(self) -> bool {
        self.has(Field::DayOfYear) && self.any(&Field::CALENDAR_YEARS)
    }

    pub(crate) fn count_days_of_a_month(self) -> bool {
        self.has(Field::Day) && self.any(&Field::MONTHS)
    }

    pub(crate) fn tell_the_day(self) -> bool {
        self.count_days_of_a_year() || self.count_days_of_a_month() && self.any(&Field::YEARS)
    }

    /// Whether they tell which period a date is in.
    pub(crate) fn tell(self, reset: crate::Reset, year_starts: u8) -> bool {
        use crate::Reset;
        let year = self.any(&Field::YEARS);
        let calendar = self.any(&Field::CALENDAR_YEARS);
        let fiscal = self.any(&Field::YEARS[..4]) || calendar && year_starts == 1;
        let month = self.tell_the_day() || year && self.any(&Field::MONTHS);
        // Otherwise one quarter lies on both sides of New Year.
        let aligned = calendar && year_starts % 3 == 1;
        let quarter = month || self.has(Field::Quarter) && (fiscal || aligned);
        match reset {
            Reset::Never => true,
            Reset::Yearly => fiscal || quarter,
            Reset::Quarterly => quarter,
            Reset::Monthly => month,
            Reset::Weekly => {
                self.tell_the_day() || self.has(Field::Week) && self.any(&Field::WEEK_YEARS)
            }
            Reset::Daily => self.tell_the_day(),
        }
    }
}
