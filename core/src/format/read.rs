//! Reading a formatted number back into its parts.

use super::{Base, Format, Part, Split, Stamp};
use crate::date::digits_value;

/// The parts of a formatted number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parsed<'a> {
    pub number: i64,
    /// None where the format has no `{scope}`.
    pub scope: Option<&'a str>,
    /// None where the format has no `{prefix}`.
    pub prefix: Option<&'a str>,
    pub stamp: Stamp,
    /// False where the number has more or fewer leading zeros than the format prints.
    pub exact: bool,
}

impl Format {
    /// The parts of `text`, or None if it is not in this format. Any prefix is read, and any
    /// padding of a decimal number.
    #[inline]
    pub fn read<'a>(&self, text: &'a str) -> Option<Parsed<'a>> {
        self.read_for(text, "")
    }

    /// As [`Format::read`], for a row that names its `scope`. Where only the number's width shows
    /// where the scope ends, that scope is tried first, with a number that has less padding.
    #[inline]
    pub(crate) fn read_for<'a>(&self, text: &'a str, scope: &str) -> Option<Parsed<'a>> {
        let bytes = text.as_bytes();
        let varying = bytes.len().checked_sub(self.layout.fixed_len)?;
        let digits = match self.layout.split {
            Split::Alone => varying,
            Split::Lettered => self.width(),
            _ => self.digits_beside_free(text, varying, scope)?,
        };
        let mut parsed = Parsed {
            number: 0,
            scope: None,
            prefix: None,
            stamp: Stamp::EMPTY,
            exact: true,
        };
        let mut at = 0;
        for part in &self.parts {
            let len = match part {
                Part::Number { .. } => digits,
                Part::Scope { .. } | Part::Prefix => varying.checked_sub(digits)?,
                part => part.fixed_len(),
            };
            let piece = bytes.get(at..at + len)?;
            match part {
                Part::Text(literal) => (piece == literal.as_bytes()).then_some(())?,
                Part::Date(field) => parsed.stamp.set(*field, piece)?,
                Part::Check(check) => {
                    (digits_value(piece)? == check.of(&bytes[..at]).into()).then_some(())?
                }
                Part::Prefix => parsed.prefix = Some(text.get(..len)?),
                Part::Scope { width } => {
                    parsed.scope = Some(self.unpadded(text.get(at..at + len)?, *width)?);
                }
                Part::Number { width, base } => {
                    parsed.exact = len == *width || (*piece.first()? != b'0' && len > *width);
                    parsed.number = number_value(piece, *base)?;
                }
            }
            at += len;
        }
        (at == bytes.len()).then_some(parsed)
    }

    /// The scope that is printed as `piece`.
    #[inline]
    fn unpadded<'a>(&self, piece: &'a str, width: usize) -> Option<&'a str> {
        if piece.ends_with(' ') {
            return None;
        } else if width == 0 {
            return Some(piece);
        }
        let (chars, scope) = (piece.chars().count(), piece.trim_start_matches('0'));
        let outgrown = chars > width && scope.len() == piece.len() && !self.layout.touching;
        (chars == width || outgrown).then_some(scope)
    }

    /// How many digits the number has, where it shares `varying` bytes with a scope or prefix.
    fn digits_beside_free(&self, text: &str, varying: usize, scope: &str) -> Option<usize> {
        let (number, free) = (self.layout.number, self.layout.free?);
        let len = |parts: &[Part]| parts.iter().map(Part::fixed_len).sum::<usize>();
        let (start, end) = (number.min(free), number.max(free));
        // It has the scope or prefix at one end, and the number at the other.
        let middle = text.get(len(&self.parts[..start])..text.len() - len(&self.parts[end..]))?;
        let is_digit = |it: &u8| it.is_ascii_digit();
        match (self.layout.split, self.layout.free_first()) {
            (Split::Run { digits, .. }, true) => {
                (middle.bytes().rev().take_while(is_digit).count()).checked_sub(digits)
            }
            (Split::Run { digits, .. }, false) => {
                (middle.bytes().take_while(is_digit).count()).checked_sub(digits)
            }
            (Split::FixedScope(width), true) => {
                varying.checked_sub(middle.chars().take(width).map(char::len_utf8).sum())
            }
            (Split::FixedScope(width), false) => {
                varying.checked_sub(middle.chars().rev().take(width).map(char::len_utf8).sum())
            }
            (_, free_first) => {
                let named = match free_first {
                    _ if scope.is_empty() => false,
                    true => middle.starts_with(scope),
                    false => middle.ends_with(scope),
                };
                let left = varying.saturating_sub(scope.len());
                let fits = (1..=self.width()).contains(&left);
                Some(if named && fits { left } else { self.width() })
            }
        }
    }
}

#[inline]
fn number_value(digits: &[u8], base: Base) -> Option<i64> {
    (digits.len() <= Format::MAX_WIDTH).then_some(())?;
    let radix = i64::from(base.radix());
    digits.iter().try_fold(0_i64, |value, digit| {
        let digit = i64::from(match digit {
            b'0'..=b'9' => digit - b'0',
            b'A'..=b'Z' => digit - b'A' + 10,
            _ => return None,
        });
        (digit < radix).then_some(())?;
        value.checked_mul(radix)?.checked_add(digit)
    })
}
