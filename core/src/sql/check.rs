//! Check digits, with no loop and no routine.

use super::expr::{Expr, spell};
use crate::{Base, Check, Format, Key, Part};

const DOUBLED: &str = "0246813579";

/// What comes before a check: any text up to the end of the scope or prefix, and then digits.
struct Checked {
    text: Option<(Expr, usize)>,
    digits: Expr,
    max_digits: usize,
}

/// The check of `parts`, whose texts are `pieces`.
pub(super) fn digits(check: Check, parts: &[Part], pieces: &[Expr]) -> Expr {
    let checked = Checked::new(parts, pieces);
    let sum = Expr::either(&checked.postgres_sum(check), &checked.mysql_sum(check));
    match check {
        Check::Luhn => Expr::from(10).minus(sum.modulo(10)).modulo(10).spelt(),
        Check::Mod97 => Expr::from(98)
            .minus(sum.times(100).modulo(97))
            .last_digits(2),
    }
}

impl Checked {
    fn new(parts: &[Part], pieces: &[Expr]) -> Self {
        let free = parts.iter().position(Part::is_free).map_or(0, |at| at + 1);
        let longest = |part: &Part| match part {
            Part::Number { .. } => Format::MAX_WIDTH,
            part if part.is_free() => Key::MAX_CHARS,
            part => part.fixed_chars(),
        };
        let own_digits = |(part, piece): (&Part, &Expr)| match part {
            Part::Text(text) => Expr::from(&*text.replace(|it: char| !it.is_ascii_digit(), "")),
            part if part.separates(Base::Decimal) => "".into(),
            _ => piece.clone(),
        };
        let text = Expr::concat(pieces[..free].iter().cloned());
        Self {
            text: (free > 0).then(|| (text, parts[..free].iter().map(longest).sum())),
            digits: Expr::concat(parts.iter().zip(pieces).skip(free).map(own_digits)),
            max_digits: parts[free..].iter().map(longest).sum(),
        }
    }

    /// Something that is the sum of weighted digits, modulo 10 or 97.
    fn postgres_sum(&self, check: Check) -> Expr {
        let strip =
            |(text, _): &(Expr, usize)| spell("@regexp_replace($0, '[^0-9]', '', 'g')", "", [text]);
        let all = Expr::concat(self.text.iter().map(strip).chain([self.digits.clone()]));
        let remainder =
            |digits: &Expr, divisor: i64| spell("$0::numeric", "", [digits]).modulo(divisor).int();
        // With three zeros between its digits, a number's remainder by 99999999 is the sum of every
        // second digit from the last, plus 10000 times the sum of the others.
        let sums = |digits: &Expr| {
            let spaced = "@array_to_string(@string_to_array($0, NULL), '000')";
            remainder(&spell(spaced, "", [digits]), 99_999_999)
        };
        let doubled = spell(
            "@translate($0, '0123456789', $1)",
            "",
            [&all, &DOUBLED.into()],
        );
        match check {
            Check::Luhn => sums(&doubled).plus(sums(&all).over(10_000)),
            Check::Mod97 => remainder(&all, 97),
        }
    }

    fn mysql_sum(&self, check: Check) -> Expr {
        let size = match check {
            Check::Luhn => 2,
            Check::Mod97 => 16,
        };
        let term = |index: usize| {
            let end = (index + 1) * size;
            let chunk = self.digits.right(end).zero_filled(end).left(size).int();
            let term = match check {
                Check::Luhn => Expr::from(&*luhn_of_pairs()).mid(chunk, 1).int(),
                Check::Mod97 => chunk.times(power(index * size)).modulo(97),
            };
            (self.digits.len().above(index * size), term)
        };
        // Each pair or run of digits is reached only if the one to its right was there.
        let chunks = (0..self.max_digits.div_ceil(size)).rev().map(term);
        let sum = chunks.fold(Expr::from(0), |rest, (is_there, term)| {
            is_there.choose(term.plus(rest), 0)
        });
        match &self.text {
            Some((text, max)) => sum.plus(sum_in_text(check, text, *max, &self.digits.len())),
            None => sum,
        }
    }
}

/// MySQL 5.7 cannot take the digits out of a text, so a subquery visits each of its places.
fn sum_in_text(check: Check, text: &Expr, max_chars: usize, digits_after: &Expr) -> Expr {
    let count_digits = |text: &Expr| {
        let others = (0..10).fold(text.clone(), |text, digit| text.without(&digit.to_string()));
        text.len().minus(others.len())
    };
    let side = max_chars.isqrt() + 1;
    let place = Expr::given("serialno_a.serialno_i").times(side);
    let place = place.plus(Expr::given("serialno_b.serialno_i"));
    let digit = text.mid(&place, 1).place_in("123456789");
    let to_its_right = count_digits(&text.after(place.plus(1))).plus(digits_after);
    let term = match check {
        Check::Luhn => {
            let by_parity = Expr::from(&*format!("{DOUBLED}0123456789"));
            by_parity
                .mid(to_its_right.modulo(2).times(10).plus(&digit), 1)
                .int()
        }
        Check::Mod97 => {
            let powers: String = (0..96).map(|it| format!("{:02}", power(it))).collect();
            let weight = Expr::from(&*powers).mid(to_its_right.modulo(96).times(2), 2);
            digit.times(weight.int())
        }
    };
    let rows: String = (1..side)
        .map(|it| format!(" UNION ALL SELECT {it}"))
        .collect();
    let rows = format!("(SELECT 0 AS serialno_i{rows})");
    let query =
        format!("(SELECT SUM($0) FROM {rows} AS serialno_a, {rows} AS serialno_b WHERE $1)");
    let sum = spell("", &query, [&term, &text.len().above(&place)]);
    count_digits(text).above(0).choose(sum.int(), 0)
}

/// 10 to the power of `exponent`, modulo 97.
fn power(exponent: usize) -> i64 {
    (0..exponent).fold(1, |power, _| power * 10 % 97)
}

/// What each pair of digits from 00 to 99 adds to a Luhn sum, modulo 10.
fn luhn_of_pairs() -> String {
    let added = |pair| (10 - Check::Luhn.of(format!("{pair:02}").as_bytes())) % 10;
    (0..100).map(|pair| added(pair).to_string()).collect()
}
