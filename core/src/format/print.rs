//! Printing numbers.

use super::{Base, Check, Format, Part};
use crate::Date;
use crate::period::push_padded;

/// A format with its scope and date filled in, so that only the number is left to print.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printer {
    /// Everything but the number and the check digits.
    fixed: String,
    number_at: usize,
    check: Option<(Check, usize)>,
    width: usize,
    base: Base,
}

impl Format {
    /// `free` is the scope or the prefix, whichever the format has.
    pub(crate) fn bind(&self, free: &str, date: Date, year_starts: u8, printer: &mut Printer) {
        let fixed = &mut printer.fixed;
        fixed.clear();
        printer.check = None;
        for part in &self.parts {
            match part {
                Part::Text(text) => fixed.push_str(text),
                Part::Scope { width } => push_scope(fixed, free, *width),
                Part::Prefix => fixed.push_str(free),
                Part::Date(field) => field.write(field.value(date, year_starts), fixed),
                Part::Number { width, base } => {
                    (printer.number_at, printer.width, printer.base) = (fixed.len(), *width, *base)
                }
                Part::Check(check) => printer.check = Some((*check, fixed.len())),
            }
        }
    }
}

/// Appends `scope` with zeros before it up to `width` characters.
#[inline]
pub(crate) fn push_scope(out: &mut String, scope: &str, width: usize) {
    out.extend((scope.chars().take(width).count()..width).map(|_| '0'));
    out.push_str(scope);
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
        match self.base {
            Base::Decimal => push_padded(out, number.unsigned_abs(), self.width),
            base => base.write(number.unsigned_abs(), self.width, out),
        }
        let mut rest = self.number_at;
        if let Some((check, at)) = self.check {
            out.push_str(&self.fixed[rest..at]);
            let value = check.of(out.as_bytes());
            push_padded(out, value.into(), check.width());
            rest = at;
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
