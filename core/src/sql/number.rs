//! A number's digits, in each base.

use super::expr::{Expr, spell};
use crate::{Base, Format};

/// The digits of a number that is not negative, unless its width is 1.
pub(super) fn print(number: &Expr, width: usize, base: Base) -> Expr {
    if base == Base::Decimal && width == 1 {
        return number.spelt();
    } else if base == Base::Decimal {
        let picture = format!("FM{:9>19}", "0".repeat(width));
        let postgres = spell(
            "@to_char($0::bigint, $1)",
            "",
            [number, &picture.as_str().into()],
        );
        return Expr::either(&postgres, &number.spelt().padded(width));
    }
    let digit = |unit| {
        Expr::from(base.alphabet()).mid(number.bigint().over(unit).modulo(radix(base)).int(), 1)
    };
    let postgres = Expr::concat(units(width, base).into_iter().rev().map(digit));
    spell(
        "$0",
        "CONV($1, 10, $2)",
        [&postgres, number, &radix(base).into()],
    )
    .zero_filled(width)
}

/// Whether these `len` digits, no more than a format's widest, are a value that a bigint holds.
pub(super) fn fits(digits: &Expr, len: &Expr, base: Base) -> Expr {
    let mut highest = String::new();
    base.write(i64::MAX.unsigned_abs(), Format::MAX_WIDTH, &mut highest);
    let is_short = len.at_most(base.digits(i64::MAX) - 1);
    Expr::any([
        is_short,
        digits.zero_filled(Format::MAX_WIDTH).at_most(&*highest),
    ])
}

/// The value of digits that [`fits`] has passed.
pub(super) fn value(digits: &Expr, width: usize, base: Base) -> Expr {
    if base == Base::Decimal {
        return digits.bigint();
    }
    let term = |(place, unit): (usize, i64)| {
        let digit = digits
            .mid(width - 1 - place, 1)
            .place_in(&base.alphabet()[1..]);
        digit.bigint().times(unit)
    };
    let terms = units(width, base).into_iter().enumerate().map(term);
    let postgres = terms.fold(Expr::from(0), |sum, term| sum.plus(term));
    spell(
        "$0",
        "CAST(CONV($1, $2, 10) AS SIGNED)",
        [&postgres, digits, &radix(base).into()],
    )
}

fn radix(base: Base) -> i64 {
    base.radix().into()
}

/// What a 1 is worth in each place that a bigint can reach, from the right.
fn units(width: usize, base: Base) -> Vec<i64> {
    (0..width as u32)
        .map_while(|place| radix(base).checked_pow(place))
        .collect()
}
