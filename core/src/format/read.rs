//! Reading a formatted number back into its parts.

use super::print::luhn;
use super::{Field, Format, Part};
use crate::Date;
use crate::date::digits_value;

/// The parts of a formatted number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parsed<'a> {
    pub number: i64,
    /// None where the format has no `{scope}`.
    pub scope: Option<&'a str>,
    pub stamp: Stamp,
    /// False where the number has more or fewer leading zeros than the format prints.
    pub exact: bool,
}

/// What a formatted number shows of its date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp([u16; Field::ALL.len()]);

impl Stamp {
    const ABSENT: u16 = u16::MAX;
    pub const EMPTY: Self = Self([Self::ABSENT; Field::ALL.len()]);

    pub fn get(&self, field: Field) -> Option<u16> {
        Some(self.0[field as usize]).filter(|&value| value != Self::ABSENT)
    }

    /// Whether a document of this date would show the same.
    pub fn fits(&self, date: Date, year_starts: u8) -> bool {
        let agrees = |field| {
            self.get(field)
                .is_none_or(|v| v == field.value(date, year_starts))
        };
        Field::ALL.into_iter().all(agrees)
    }

    /// The first date that would show the same. A two-digit year is the one closest to `near`.
    pub fn date(&self, year_starts: u8, near: u16) -> Option<Date> {
        let shown =
            |fields: [Field; 3]| fields.into_iter().find_map(|f| self.get(f).map(i32::from));
        let earliest = i32::from(near) - 50;
        let year = shown([Field::Year, Field::FiscalYear, Field::FiscalEnd]).or_else(|| {
            let short = shown([Field::Year2, Field::FiscalYear2, Field::FiscalEnd2])?;
            Some(earliest + (short - earliest).rem_euclid(100))
        });
        let year = match year {
            // The last fiscal year ends in 10000, which prints as 0000.
            Some(0) => 10_000,
            year => year.unwrap_or(Date::ANY.year().into()),
        };
        let day = self.get(Field::Day).map_or(1, i32::from);
        (year - 1..=year + 1)
            .flat_map(|year| (1..=12).filter_map(move |month| Date::checked(year, month, day)))
            .find(|&date| self.fits(date, year_starts))
    }

    #[inline]
    fn set(&mut self, field: Field, digits: &[u8]) -> Option<()> {
        let value = digits_value(digits)? as u16;
        let before = std::mem::replace(&mut self.0[field as usize], value);
        (before == Self::ABSENT || before == value).then_some(())
    }
}

impl Format {
    /// The parts of `text`, or None if it is not in this format. Any padding of the number is read.
    #[inline]
    pub fn read<'a>(&self, text: &'a str) -> Option<Parsed<'a>> {
        let bytes = text.as_bytes();
        let varying = (bytes.len()).checked_sub(self.parts.iter().map(Part::fixed_len).sum())?;
        let digits = match self.has_scope() {
            true => self.digits_beside_scope(bytes)?,
            false => varying,
        };
        let mut parsed = Parsed {
            number: 0,
            scope: None,
            stamp: Stamp::EMPTY,
            exact: true,
        };
        let mut at = 0;
        for part in &self.parts {
            let len = match part {
                Part::Number { .. } => digits,
                Part::Scope => varying.checked_sub(digits)?,
                part => part.fixed_len(),
            };
            let piece = bytes.get(at..at + len)?;
            match part {
                Part::Text(literal) => (piece == literal.as_bytes()).then_some(())?,
                Part::Date(field) => parsed.stamp.set(*field, piece)?,
                Part::Luhn => (piece[0] == luhn(&bytes[..at])).then_some(())?,
                Part::Scope => {
                    parsed.scope = Some(text.get(at..at + len).filter(|s| !s.ends_with(' '))?);
                }
                Part::Number { width } => {
                    parsed.exact = len == *width || (*piece.first()? != b'0' && len > *width);
                    parsed.number = number_value(piece)?;
                }
            }
            at += len;
        }
        Some(parsed)
    }

    /// How many digits the number has, where the scope's length varies too.
    ///
    /// Counting from the end of the text that is away from the scope, the run of digits that holds
    /// the number stops at a fixed place in the separator.
    fn digits_beside_scope(&self, text: &[u8]) -> Option<usize> {
        if self.needs_fixed_width() {
            return Some(self.width());
        }
        let (before, after) = self
            .parts
            .split_at(self.parts.iter().position(Part::is_number)?);
        let after = &after[1..];
        let len = |parts: &[Part]| parts.iter().map(Part::fixed_len).sum::<usize>();
        if before.contains(&Part::Scope) {
            let head = text.get(..text.len().checked_sub(len(after))?)?;
            let fixed = fixed_digits(before.iter().rev(), |text| digit_run(text.iter().rev()));
            digit_run(head.iter().rev()).checked_sub(fixed)
        } else {
            let fixed = fixed_digits(after.iter(), |text| digit_run(text.iter()));
            digit_run(text.get(len(before)..)?.iter()).checked_sub(fixed)
        }
    }
}

fn digit_run<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|byte| byte.is_ascii_digit()).count()
}

/// The digits that `parts` print before their first other character.
fn fixed_digits<'a>(parts: impl Iterator<Item = &'a Part>, run: fn(&[u8]) -> usize) -> usize {
    let mut count = 0;
    for part in parts {
        let digits = match part {
            Part::Text(text) => run(text.as_bytes()),
            part => part.fixed_len(),
        };
        count += digits;
        if digits < part.fixed_len() {
            break;
        }
    }
    count
}

#[inline]
fn number_value(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0_i64, |value, digit| {
        let digit = digit.is_ascii_digit().then(|| i64::from(digit - b'0'))?;
        value.checked_mul(10)?.checked_add(digit)
    })
}
