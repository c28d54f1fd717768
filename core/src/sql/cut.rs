//! Cutting a stored text into the parts of one format, as [`Format::read`] does.
//!
//! Every part has a place that the lengths give, so only digits need a pattern.

use super::expr::{Expr, spell};
use super::{check, number, stamp};
use crate::format::Split;
use crate::{Base, Field, Format, Key, Part};

pub(super) struct Cut<'a> {
    format: &'a Format,
    /// Whether there is room for every part. Until that holds, nothing else may be evaluated.
    has_room: Expr,
    /// The lengths of the number, and of the scope or prefix.
    digits: Expr,
    free: Expr,
    pieces: Vec<Expr>,
}

impl<'a> Cut<'a> {
    /// Cuts the first `len` characters of `text`, from a row whose scope column holds `scope`.
    pub fn new(format: &'a Format, text: &Expr, len: &Expr, scope: &Expr) -> Self {
        let (parts, layout) = (format.parts(), format.layout);
        let varying = len.minus(chars(parts));
        let (digits, free) = match layout.split {
            Split::Alone => (varying.clone(), 0.into()),
            Split::FixedScope(width) => (len.minus(chars(parts) + width), width.into()),
            Split::Lettered if layout.free.is_none() => (format.width().into(), 0.into()),
            _ => {
                let digits = digits_beside_free(format, text, len, scope);
                (digits.clone(), varying.minus(digits))
            }
        };
        let has_room = Expr::all([
            digits.between(1, Format::MAX_WIDTH),
            match (layout.free, layout.split) {
                (None, Split::Lettered) => varying.is(&digits),
                _ => free.between(0, Key::MAX_CHARS),
            },
        ]);
        let piece = |(at, part): (usize, &Part)| {
            let fixed = chars(&parts[..at]);
            let skip = match (
                at > layout.number,
                layout.free.is_some_and(|free| at > free),
            ) {
                (false, false) => fixed.into(),
                (true, false) => digits.plus(fixed),
                (false, true) => free.plus(fixed),
                (true, true) => len.minus(chars(&parts[at..])),
            };
            match part {
                Part::Number { .. } => text.mid(skip, &digits),
                part if part.is_free() => text.mid(skip, &free),
                part => text.mid(skip, part.fixed_chars()),
            }
        };
        let pieces = parts.iter().enumerate().map(piece).collect();
        Self {
            format,
            has_room,
            digits,
            free,
            pieces,
        }
    }

    /// Whether the text is in the format, with a prefix that `is_known`.
    pub fn matches(&self, is_known: impl Fn(&Expr) -> Expr) -> Expr {
        let (mut tests, mut decimals, mut check) = (Vec::new(), Vec::new(), true.into());
        let parts = self.format.parts();
        for (at, (part, piece)) in parts.iter().zip(&self.pieces).enumerate() {
            match part {
                Part::Text(text) => tests.push(piece.is(text.as_str())),
                Part::Prefix => tests.push(is_known(piece)),
                Part::Scope { width } => tests.push(self.is_scope(piece, *width)),
                Part::Date(Field::MonthName) => tests.push(stamp::month_named(piece).above(0)),
                Part::Date(_)
                | Part::Number {
                    base: Base::Decimal,
                    ..
                } => decimals.push(piece.clone()),
                Part::Number { base, .. } => tests.push(piece.is_digits(*base)),
                Part::Check(kind) => {
                    check = piece.is(check::digits(*kind, &parts[..at], &self.pieces))
                }
            }
            let twin = parts[..at].iter().position(|it| it == part);
            if let (Part::Date(_), Some(twin)) = (part, twin) {
                tests.push(piece.is(&self.pieces[twin]));
            }
        }
        if !decimals.is_empty() {
            tests.push(Expr::concat(decimals).is_digits(Base::Decimal));
        }
        tests.push(number::fits(
            self.number_piece(),
            &self.digits,
            self.format.base(),
        ));
        self.has_room.and_then(Expr::all(tests).and_then(check))
    }

    fn is_scope(&self, piece: &Expr, width: usize) -> Expr {
        let outgrown = Expr::all([
            (!self.format.layout.touching).into(),
            self.free.above(width),
            piece.left(1).is("0").not(),
        ]);
        let has_its_width = Expr::any([(width == 0).into(), self.free.is(width), outgrown]);
        Expr::all([piece.right(1).is_exactly(" ").not(), has_its_width])
    }

    /// Whether the number of a text that matches has the padding that the format prints.
    pub fn is_exact(&self) -> Expr {
        let width = self.format.width();
        let outgrown = [
            self.digits.above(width),
            self.number_piece().left(1).is("0").not(),
        ];
        Expr::any([self.digits.is(width), Expr::all(outgrown)])
    }

    fn number_piece(&self) -> &Expr {
        &self.pieces[self.format.layout.number]
    }

    pub fn number(&self) -> Expr {
        number::value(self.number_piece(), self.format.width(), self.format.base())
    }

    /// None where the format has no `{scope}`.
    pub fn scope(&self) -> Option<Expr> {
        let piece = &self.pieces[self
            .format
            .layout
            .free
            .filter(|_| self.format.has_scope())?];
        Some(match self.format.scope_width() {
            0 => piece.clone(),
            _ => spell("@ltrim($0, '0')", "TRIM(LEADING '0' FROM $0)", [piece]),
        })
    }

    pub fn dates(&self) -> Vec<(Field, Expr)> {
        let date = |(part, piece): (&Part, &Expr)| match part {
            Part::Date(field) => Some((*field, piece.clone())),
            _ => None,
        };
        (self.format.parts().iter().zip(&self.pieces))
            .filter_map(date)
            .collect()
    }
}

fn chars(parts: &[Part]) -> usize {
    parts.iter().map(Part::fixed_chars).sum()
}

fn digits_beside_free(format: &Format, text: &Expr, len: &Expr, scope: &Expr) -> Expr {
    let (parts, layout) = (format.parts(), format.layout);
    let free = layout.free.expect("a scope or a prefix");
    let (start, end) = (layout.number.min(free), layout.number.max(free));
    // It has the scope or prefix at one end, and the number at the other.
    let middle = text
        .left(len.minus(chars(&parts[end..])))
        .after(chars(&parts[..start]));
    match layout.split {
        Split::Run { digits, stop } => digit_run(&middle, layout.free_first(), stop).minus(digits),
        Split::FixedNumber => {
            let left = len.minus(chars(parts)).minus(scope.len());
            let named = match layout.free_first() {
                true => middle.left(scope.len()),
                false => middle.right(scope.len()),
            };
            let applies = [
                scope.len().above(0),
                left.between(1, format.width()),
                named.is(scope),
            ];
            Expr::all(applies).choose(left, format.width())
        }
        _ => format.width().into(),
    }
}

/// How many digits a text ends or starts with. Where `stop` must come next, MySQL counts up to
/// that instead, and a text with anything else on the way fails the test of its digits.
fn digit_run(text: &Expr, at_end: bool, stop: Option<char>) -> Expr {
    let (trim, side, count) = match at_end {
        true => ("@rtrim($0, '0123456789')", "TRAILING", -1),
        false => ("@ltrim($0, '0123456789')", "LEADING", 1),
    };
    let zeros = (1..10).fold(text.clone(), |text, digit| {
        spell("", &format!("REPLACE($0, '{digit}', '0')"), [&text])
    });
    let rest = spell(trim, &format!("TRIM({side} '0' FROM $1)"), [text, &zeros]);
    let counted = text.len().minus(rest.len());
    let Some(stop) = stop else {
        return counted;
    };
    let arguments = [text, &Expr::from(&*stop.to_string()), &count.into()];
    Expr::either(
        &counted,
        &spell("", "SUBSTRING_INDEX($0, $1, $2)", arguments).len(),
    )
}
