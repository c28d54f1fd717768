//! Calendar dates, and the ways people write a document's date or month.

use std::fmt;

use crate::{Error, Result};

/// A day of the Gregorian calendar with a four-digit year, in no time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    year: u16,
    month: u8,
    day: u8,
}

/// A document's date as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// Written without an offset, so taken as it is.
    Local(Date),
    /// Written with an offset: the database finds its day in the series' time zone.
    Instant { unix_seconds: i64 },
}

impl Date {
    /// For a series in which the date plays no part.
    pub const ANY: Self = Self {
        year: 2000,
        month: 1,
        day: 1,
    };

    pub fn new(year: i32, month: i32, day: i32) -> Result<Self> {
        Self::checked(year, month, day).ok_or_else(|| {
            Error::invalid(
                format!("cannot number a document dated {year:04}-{month:02}-{day:02}"),
                "Give a day of the calendar in the years 1000 to 9999.",
            )
        })
    }

    #[inline]
    pub(crate) fn checked(year: i32, month: i32, day: i32) -> Option<Self> {
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 => 28 + i32::from(leap),
            4 | 6 | 9 | 11 => 30,
            1..=12 => 31,
            _ => return None,
        };
        ((1000..=9999).contains(&year) && (1..=days).contains(&day)).then_some(Self {
            year: year as u16,
            month: month as u8,
            day: day as u8,
        })
    }

    /// The first day of a month written as a number, such as 202701.
    #[inline]
    pub fn from_ym(ym: i64) -> Result<Self> {
        i32::try_from(ym)
            .ok()
            .and_then(|ym| Self::checked(ym / 100, ym % 100, 1))
            .ok_or_else(|| bad_ym(&ym.to_string()))
    }

    pub fn year(self) -> u16 {
        self.year
    }

    pub fn month(self) -> u8 {
        self.month
    }

    pub fn day(self) -> u8 {
        self.day
    }

    /// The calendar year in which this day's fiscal year starts.
    pub fn fiscal_year(self, year_starts: u8) -> u16 {
        self.year - u16::from(self.month < year_starts)
    }

    /// The quarter of the fiscal year, from 1.
    pub fn quarter(self, year_starts: u8) -> u8 {
        (self.month + 12 - year_starts) % 12 / 3 + 1
    }

    /// The day of the calendar year, from 1.
    pub fn day_of_year(self) -> u16 {
        (self.unix_days() - unix_days(self.year.into(), 1, 1) + 1) as u16
    }

    /// The ISO week's year and number. A week starts on Monday, and belongs to its Thursday's year.
    pub fn iso_week(self) -> (u16, u8) {
        let thursday = nearest_thursday(self.unix_days());
        let (year, ..) = from_unix_days(thursday);
        let week = (thursday - unix_days(year, 1, 1)) / 7 + 1;
        (year as u16, week as u8)
    }

    /// The Thursday of an ISO week, if the year has that week.
    pub(crate) fn thursday(year: i32, week: i32) -> Option<Self> {
        let first = nearest_thursday(unix_days(year, 1, 4));
        Self::from_unix_days(first + (week - 1) * 7).filter(|it| i32::from(it.year) == year)
    }

    pub(crate) fn plus_days(self, days: i32) -> Option<Self> {
        Self::from_unix_days(self.unix_days() + days)
    }

    pub(crate) fn from_unix_days(days: i32) -> Option<Self> {
        let (year, month, day) = from_unix_days(days);
        Self::checked(year, month, day)
    }

    pub(crate) fn unix_days(self) -> i32 {
        unix_days(self.year.into(), self.month.into(), self.day.into())
    }
}

/// The days from 1970 to a date. `month` may run on past 12.
pub(crate) fn unix_days(year: i32, month: i32, day: i32) -> i32 {
    // In years that start in March, the leap day comes last and months follow one pattern.
    let months = year * 12 + month - 3;
    let (year, month) = (months / 12, months % 12);
    let in_year = (153 * month + 2) / 5 + day - 1;
    year * 365 + year / 4 - year / 100 + year / 400 + in_year - 719_468
}

fn from_unix_days(days: i32) -> (i32, i32, i32) {
    // 400 years have 146,097 days. The estimate is at most one year too high.
    let estimate = ((i64::from(days) + 719_470) * 400 / 146_097) as i32;
    let year = estimate - i32::from(unix_days(estimate, 3, 1) > days);
    let month = (5 * (days - unix_days(year, 3, 1)) + 2) / 153 + 3;
    let day = days - unix_days(year, month, 1) + 1;
    (year + month / 13, (month - 1) % 12 + 1, day)
}

/// The Thursday in the same ISO week. 1970 began on one.
fn nearest_thursday(days: i32) -> i32 {
    (days + 3).div_euclid(7) * 7
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

impl At {
    /// The longest text that is read as a date.
    pub const MAX_CHARS: usize = 100;

    /// Reads an ISO 8601 date or timestamp, with or without an offset.
    pub fn parse(text: &str) -> Result<Self> {
        Reader::new(text).moment().ok_or_else(|| {
            Error::invalid(
                format!("\"{text:.40}\" is not a date"),
                "Write it as 2027-01-31, 2027-01-31 15:30:00 or 2027-01-31 15:30:00+09:00.",
            )
        })
    }

    /// Reads a month: `202701`, `2027-01`, or what [`At::parse`] reads.
    pub fn parse_ym(text: &str) -> Result<Self> {
        let month = Reader::new(text).month().map(Self::Local);
        month
            .or_else(|| Reader::new(text).moment())
            .ok_or_else(|| bad_ym(text))
    }
}

#[cold]
fn bad_ym(text: &str) -> Error {
    Error::invalid(
        format!("\"{text:.40}\" is not a year and month"),
        "Write it as 202701 or 2027-01, or pass a date or a timestamp.",
    )
}

/// The value of a few ASCII digits.
#[inline]
pub(crate) fn digits_value(digits: &[u8]) -> Option<i32> {
    digits.iter().try_fold(0, |value, digit| {
        digit
            .is_ascii_digit()
            .then(|| value * 10 + i32::from(digit - b'0'))
    })
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.trim().as_bytes())
    }

    fn number(&mut self, width: usize) -> Option<i32> {
        let (digits, rest) = self.0.split_at_checked(width)?;
        self.0 = rest;
        digits_value(digits)
    }

    fn below(&mut self, limit: i32) -> Option<i32> {
        self.number(2).filter(|&value| value < limit)
    }

    /// Takes the next byte if it is one of `bytes`.
    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(b, _)| bytes.contains(b))?;
        self.0 = rest;
        Some(first)
    }

    fn month(mut self) -> Option<Date> {
        let year = self.number(4)?;
        self.one_of(b"-");
        let month = self.number(2)?;
        Date::checked(year, month, 1).filter(|_| self.0.is_empty())
    }

    fn moment(mut self) -> Option<At> {
        (self.0.len() <= At::MAX_CHARS).then_some(())?;
        let year = self.number(4)?;
        self.one_of(b"-")?;
        let month = self.number(2)?;
        self.one_of(b"-")?;
        let date = Date::checked(year, month, self.number(2)?)?;
        let timed = self.one_of(b"Tt ").is_some() && self.0.first()?.is_ascii_digit();
        let time = if timed { Some(self.time()?) } else { None };
        self.one_of(b" ");
        if self.0.is_empty() {
            return Some(At::Local(date));
        }
        let offset = self.offset()?;
        // JDBC sends a date as `2027-01-31 +09`. With no time of day it is still only a date.
        Some(time.map_or(At::Local(date), |time| At::Instant {
            unix_seconds: i64::from(date.unix_days()) * 86_400 + i64::from(time - offset),
        }))
    }

    fn time(&mut self) -> Option<i32> {
        let hours = self.below(24)?;
        self.one_of(b":")?;
        let mut seconds = (hours * 60 + self.below(60)?) * 60;
        if self.one_of(b":").is_some() {
            // A leap second belongs to the day that it ends.
            seconds += self.below(61)?.min(59);
            if self.one_of(b".").is_some() {
                while self.one_of(b"0123456789").is_some() {}
            }
        }
        Some(seconds)
    }

    fn offset(mut self) -> Option<i32> {
        if self.0.eq_ignore_ascii_case(b"Z") || self.0.eq_ignore_ascii_case(b"UTC") {
            return Some(0);
        }
        let sign = if self.one_of(b"+-")? == b'-' { -1 } else { 1 };
        let mut seconds = self.below(16)? * 3600;
        for unit in [60, 1] {
            if !self.0.is_empty() {
                self.one_of(b":");
                seconds += self.below(60)? * unit;
            }
        }
        self.0.is_empty().then_some(sign * seconds)
    }
}
