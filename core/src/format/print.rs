//! Printing numbers.

use super::{Format, Part};
use crate::Date;
use crate::period::push_padded;

/// A format with its scope and date filled in, so that only the number is left to print.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printer {
    /// Everything but the number and the check digit.
    fixed: String,
    number_at: usize,
    luhn_at: Option<usize>,
    width: usize,
}

impl Format {
    pub(crate) fn bind(&self, scope: &str, date: Date, year_starts: u8, printer: &mut Printer) {
        let fixed = &mut printer.fixed;
        fixed.clear();
        printer.luhn_at = None;
        for part in &self.parts {
            match part {
                Part::Text(text) => fixed.push_str(text),
                Part::Scope => fixed.push_str(scope),
                Part::Date(field) => {
                    push_padded(fixed, field.value(date, year_starts).into(), field.width());
                }
                Part::Number { width } => {
                    (printer.number_at, printer.width) = (fixed.len(), *width)
                }
                Part::Luhn => printer.luhn_at = Some(fixed.len()),
            }
        }
    }
}

impl Printer {
    /// Replaces the contents of `out` with the formatted number.
    #[inline]
    pub fn write(&self, number: i64, out: &mut String) {
        out.clear();
        out.push_str(self.prefix());
        if number < 0 {
            out.push('-');
        }
        push_padded(out, number.unsigned_abs(), self.width);
        let mut rest = self.number_at;
        if let Some(luhn_at) = self.luhn_at {
            out.push_str(&self.fixed[rest..luhn_at]);
            out.push(char::from(luhn(out.as_bytes())));
            rest = luhn_at;
        }
        out.push_str(&self.fixed[rest..]);
    }

    pub fn print(&self, number: i64) -> String {
        let mut text = String::new();
        self.write(number, &mut text);
        text
    }

    /// What comes before the number.
    #[inline]
    pub fn prefix(&self) -> &str {
        &self.fixed[..self.number_at]
    }
}

/// The check digit, in ASCII, of the ASCII digits in `text`.
pub(super) fn luhn(text: &[u8]) -> u8 {
    const DOUBLED: [usize; 10] = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
    let digits = text.iter().rev().filter(|byte| byte.is_ascii_digit());
    let sum: usize = digits
        .map(|digit| usize::from(digit - b'0'))
        .enumerate()
        .map(|(place, digit)| {
            if place % 2 == 0 {
                DOUBLED[digit]
            } else {
                digit
            }
        })
        .sum();
    b'0' + ((10 - sum % 10) % 10) as u8
}
