//! The parts that a format is made of, and which may stand together.

use std::fmt;

use super::{Field, Format, MONTH_NAMES};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    /// The number, with zeros before it up to `width` digits.
    Number {
        width: usize,
        base: Base,
    },
    /// The scope, with zeros before it up to `width` characters. That is 0 for `{scope}`.
    Scope {
        width: usize,
    },
    /// The scope's own prefix, or the series'.
    Prefix,
    Date(Field),
    Check(Check),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Base {
    #[default]
    Decimal,
    Hex,
    Base36,
}

/// A check of all the ASCII digits printed before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Luhn,
    /// Two digits from 02 to 98, with which the digits leave 1 when divided by 97.
    Mod97,
}

impl Base {
    /// Its digits, in order.
    #[inline]
    pub fn alphabet(self) -> &'static str {
        &"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[..self.radix() as usize]
    }

    #[inline]
    pub fn radix(self) -> u32 {
        match self {
            Self::Decimal => 10,
            Self::Hex => 16,
            Self::Base36 => 36,
        }
    }

    /// How many digits `number` has.
    pub(crate) fn digits(self, number: i64) -> usize {
        number.max(1).ilog(self.radix().into()) as usize + 1
    }

    /// Appends `value` with zeros before it up to `width` digits.
    pub(crate) fn write(self, value: u64, width: usize, out: &mut String) {
        let radix = u64::from(self.radix());
        for place in (0..width.max(value.max(1).ilog(radix) as usize + 1)).rev() {
            let digit = (radix.checked_pow(place as u32)).map_or(0, |unit| value / unit % radix);
            out.push(self.alphabet().as_bytes()[digit as usize].into());
        }
    }
}

impl Check {
    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::Luhn => 1,
            Self::Mod97 => 2,
        }
    }

    /// Its value for the ASCII digits in `text`.
    pub(crate) fn of(self, text: &[u8]) -> u16 {
        const DOUBLED: [usize; 10] = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
        let digits = text.iter().filter(|byte| byte.is_ascii_digit());
        let digits = digits.map(|digit| usize::from(digit - b'0'));
        let value = match self {
            Self::Luhn => {
                let weighed = |(place, digit)| [DOUBLED[digit], digit][place % 2_usize];
                (10 - digits.rev().enumerate().map(weighed).sum::<usize>() % 10) % 10
            }
            Self::Mod97 => 98 - digits.fold(0, |rest, digit| (rest * 10 + digit) % 97) * 100 % 97,
        };
        value as u16
    }
}

impl Part {
    pub(super) fn from_token(token: &str) -> Option<Self> {
        let number = |width: &str, base| {
            let width = width.parse().ok()?;
            Some(Self::Number { width, base })
        };
        match token.split(':').collect::<Vec<_>>()[..] {
            ["n"] => number("1", Base::Decimal),
            ["n", width] => number(width, Base::Decimal),
            ["n", width, "hex"] => number(width, Base::Hex),
            ["n", width, "base36"] => number(width, Base::Base36),
            ["scope"] => Some(Self::Scope { width: 0 }),
            ["scope", width] => Some(Self::Scope {
                width: width.parse().ok().filter(|&width| width > 0)?,
            }),
            ["prefix"] => Some(Self::Prefix),
            ["luhn"] => Some(Self::Check(Check::Luhn)),
            ["mod97"] => Some(Self::Check(Check::Mod97)),
            _ => (Field::ALL.into_iter())
                .find(|field| field.token() == token)
                .map(Self::Date),
        }
    }

    /// Whether it prints text that users choose at run time.
    pub(crate) fn is_free(&self) -> bool {
        matches!(self, Self::Scope { .. } | Self::Prefix)
    }

    /// The bytes that it always prints. Zero for the number, the scope and the prefix, which vary.
    #[inline]
    pub(crate) fn fixed_len(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Date(field) => field.width(),
            Self::Check(check) => check.width(),
            Self::Number { .. } | Self::Scope { .. } | Self::Prefix => 0,
        }
    }

    /// As [`Part::fixed_len`], in characters.
    pub(crate) fn fixed_chars(&self) -> usize {
        match self {
            Self::Text(text) => text.chars().count(),
            part => part.fixed_len(),
        }
    }

    /// The characters that it can print, in order, if it is a token with a fixed choice of them.
    pub(crate) fn alphabet(&self) -> Option<String> {
        match self {
            Self::Text(_) | Self::Scope { .. } | Self::Prefix => None,
            Self::Number { base, .. } => Some(base.alphabet().into()),
            Self::Date(Field::MonthName) => {
                let names = MONTH_NAMES.concat();
                Some(('A'..='Z').filter(|&it| names.contains(it)).collect())
            }
            Self::Date(_) | Self::Check(_) => Some(Base::Decimal.alphabet().into()),
        }
    }

    /// Whether it always prints something that is no digit of `base`.
    pub(crate) fn separates(&self, base: Base) -> bool {
        match self {
            Self::Text(text) => text.chars().any(|it| !base.alphabet().contains(it)),
            part => *part == Self::Date(Field::MonthName) && base == Base::Decimal,
        }
    }

    /// Why it cannot follow `parts`, if it cannot.
    pub(super) fn objection(&self, parts: &[Self]) -> Option<String> {
        let base = parts.iter().find_map(|part| match part {
            Self::Number { base, .. } => Some(*base),
            _ => None,
        });
        let bad_width = || format!("a width outside 1 to {}", Format::MAX_WIDTH);
        Some(match self {
            Self::Number { .. } if base.is_some() => "a second {n}".into(),
            Self::Number { width: 0, .. } => bad_width(),
            Self::Number { width, .. } | Self::Scope { width } if *width > Format::MAX_WIDTH => {
                bad_width()
            }
            Self::Prefix if !parts.is_empty() => "{prefix}, which must come first,".into(),
            Self::Scope { .. } if parts.contains(&Self::Prefix) => {
                "{scope}, which {prefix} excludes,".into()
            }
            Self::Scope { .. } if parts.iter().any(Self::is_free) => "a second {scope}".into(),
            Self::Check(_) if parts.iter().any(|it| matches!(it, Self::Check(_))) => {
                format!("{self} as a second check")
            }
            Self::Check(_) if base.is_none() => format!("{self} before the {{n}} that it checks"),
            Self::Check(_) if base != Some(Base::Decimal) => {
                format!("{self}, which cannot check the letters of its {{n}},")
            }
            _ => return None,
        })
    }
}

/// As it is written in a format.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(&text.replace('{', "{{").replace('}', "}}")),
            Self::Number { width, base } => match (base, width) {
                (Base::Decimal, 1) => f.write_str("{n}"),
                (Base::Decimal, _) => write!(f, "{{n:{width}}}"),
                (Base::Hex, _) => write!(f, "{{n:{width}:hex}}"),
                (Base::Base36, _) => write!(f, "{{n:{width}:base36}}"),
            },
            Self::Scope { width: 0 } => f.write_str("{scope}"),
            Self::Scope { width } => write!(f, "{{scope:{width}}}"),
            Self::Prefix => f.write_str("{prefix}"),
            Self::Date(field) => write!(f, "{{{}}}", field.token()),
            Self::Check(Check::Luhn) => f.write_str("{luhn}"),
            Self::Check(Check::Mod97) => f.write_str("{mod97}"),
        }
    }
}
