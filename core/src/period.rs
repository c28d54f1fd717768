//! How often a series starts again, and the stretch of days that shares one counter.

use std::fmt;
use std::str::FromStr;

use crate::date::{digits_value, unix_days};
use crate::{Date, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reset {
    Never,
    Yearly,
    Quarterly,
    Monthly,
    Weekly,
    Daily,
}

/// A period, shown as in keys: `2027`, `2027Q1`, `202701`, `2027W01` or `20270102`.
///
/// Years and quarters are fiscal, and named after the calendar year in which their year starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Period {
    Year(u16),
    Quarter(u16, u8),
    Month(u16, u8),
    /// An ISO week and its year.
    Week(u16, u8),
    Day(Date),
}

impl Reset {
    pub const ALL: [Self; 6] = [
        Self::Never,
        Self::Yearly,
        Self::Quarterly,
        Self::Monthly,
        Self::Weekly,
        Self::Daily,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Never => "never",
            Self::Yearly => "yearly",
            Self::Quarterly => "quarterly",
            Self::Monthly => "monthly",
            Self::Weekly => "weekly",
            Self::Daily => "daily",
        }
    }

    /// The period that holds `date`. None for a series that never resets.
    #[inline]
    pub fn period(self, date: Date, year_starts: u8) -> Option<Period> {
        let year = date.fiscal_year(year_starts);
        Some(match self {
            Self::Never => return None,
            Self::Yearly => Period::Year(year),
            Self::Quarterly => Period::Quarter(year, date.quarter(year_starts)),
            Self::Monthly => Period::Month(date.year(), date.month()),
            Self::Weekly => {
                let (year, week) = date.iso_week();
                Period::Week(year, week)
            }
            Self::Daily => Period::Day(date),
        })
    }

    /// Reads one of this reset's periods, in the one spelling that keys use.
    #[inline]
    pub fn parse_period(self, text: &str) -> Option<Period> {
        let (year, rest) = text.as_bytes().split_at_checked(4)?;
        let year = digits_value(year)?;
        // The first fiscal year can start before the first date.
        let fiscal = (year >= 999).then_some(year as u16)?;
        match (self, rest) {
            (Self::Yearly, []) => Some(Period::Year(fiscal)),
            (Self::Quarterly, [b'Q', q @ b'1'..=b'4']) => Some(Period::Quarter(fiscal, q - b'0')),
            (Self::Monthly, [_, _]) => self.period(Date::checked(year, digits_value(rest)?, 1)?, 1),
            (Self::Weekly, [b'W', week @ ..]) if week.len() == 2 => {
                self.period(Date::thursday(year, digits_value(week)?)?, 1)
            }
            (Self::Daily, [_, _, _, _]) => {
                let rest = digits_value(rest)?;
                Date::checked(year, rest / 100, rest % 100).map(Period::Day)
            }
            _ => None,
        }
    }
}

impl FromStr for Reset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |reset: &Self| text.trim().eq_ignore_ascii_case(reset.as_str());
        Self::ALL.into_iter().find(named).ok_or_else(|| {
            Error::invalid(
                format!("unknown reset \"{text:.40}\""),
                "Use never, yearly, quarterly, monthly, weekly or daily.",
            )
        })
    }
}

impl fmt::Display for Reset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Period {
    /// The year in the period's name.
    pub fn year(self) -> u16 {
        match self {
            Self::Year(year)
            | Self::Quarter(year, _)
            | Self::Month(year, _)
            | Self::Week(year, _) => year,
            Self::Day(date) => date.year(),
        }
    }

    /// The period's days, in order.
    pub fn days(self, year_starts: u8) -> impl Iterator<Item = Date> {
        let months = |first: u8, count: i32| {
            let start = |month| unix_days(self.year().into(), month, 1);
            start(first.into())..start(i32::from(first) + count)
        };
        let around = |date: Option<Date>, reach: i32| {
            date.map_or(0..0, |it| {
                it.unix_days() - reach..it.unix_days() + reach + 1
            })
        };
        let days = match self {
            Self::Year(_) => months(year_starts, 12),
            Self::Quarter(_, quarter) => months(year_starts + (quarter - 1) * 3, 3),
            Self::Month(_, month) => months(month, 1),
            Self::Week(year, week) => around(Date::thursday(year.into(), week.into()), 3),
            Self::Day(date) => around(Some(date), 0),
        };
        days.filter_map(Date::from_unix_days)
    }

    pub(crate) fn write(self, out: &mut String) {
        push_padded(out, self.year().into(), 4);
        match self {
            Self::Year(_) => {}
            Self::Quarter(_, quarter) => out.extend(['Q', char::from(b'0' + quarter)]),
            Self::Month(_, month) => push_padded(out, month.into(), 2),
            Self::Week(_, week) => {
                out.push('W');
                push_padded(out, week.into(), 2);
            }
            Self::Day(date) => {
                push_padded(out, date.month().into(), 2);
                push_padded(out, date.day().into(), 2);
            }
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}

/// Appends `value` with zeros before it up to `width` digits.
#[inline]
pub(crate) fn push_padded(out: &mut String, value: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    for _ in digits.len()..width {
        out.push('0');
    }
    out.push_str(digits);
}
