//! Formats: how a number is printed, such as `INV-{YYYY}-{n:6}`.

mod overlap;
mod print;
mod read;

use std::fmt;
use std::str::FromStr;

pub(crate) use overlap::Shape;
pub use print::Printer;
pub use read::{Parsed, Stamp};

use crate::{Date, Error, Result};

const TOKENS: &str = "The tokens are {n} or {n:6}, {scope}, {YYYY}, {YY}, {MM}, {DD}, {Q}, {FY}, \
    {FY:2}, {FY_END}, {FY_END:2} and {luhn}. Write {{ and }} for braces.";

/// A checked format: it has one `{n}`, at most one `{scope}`, and at most one `{luhn}`, after `{n}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    text: String,
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    /// The number, with zeros before it up to `width` digits.
    Number {
        width: usize,
    },
    Scope,
    Date(Field),
    /// The Luhn check digit of all the ASCII digits printed before it.
    Luhn,
}

/// A date token. Each prints a fixed count of digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Year,
    Year2,
    Month,
    Day,
    /// The quarter of the fiscal year.
    Quarter,
    /// The calendar year in which the fiscal year starts.
    FiscalYear,
    FiscalYear2,
    /// The calendar year in which the fiscal year ends.
    FiscalEnd,
    FiscalEnd2,
}

impl Field {
    pub const ALL: [Self; 9] = [
        Self::Year,
        Self::Year2,
        Self::Month,
        Self::Day,
        Self::Quarter,
        Self::FiscalYear,
        Self::FiscalYear2,
        Self::FiscalEnd,
        Self::FiscalEnd2,
    ];

    /// What stands between the braces.
    pub fn token(self) -> &'static str {
        match self {
            Self::Year => "YYYY",
            Self::Year2 => "YY",
            Self::Month => "MM",
            Self::Day => "DD",
            Self::Quarter => "Q",
            Self::FiscalYear => "FY",
            Self::FiscalYear2 => "FY:2",
            Self::FiscalEnd => "FY_END",
            Self::FiscalEnd2 => "FY_END:2",
        }
    }

    #[inline]
    pub fn width(self) -> usize {
        match self {
            Self::Quarter => 1,
            Self::Year | Self::FiscalYear | Self::FiscalEnd => 4,
            _ => 2,
        }
    }

    pub fn value(self, date: Date, year_starts: u8) -> u16 {
        let fiscal = date.fiscal_year(year_starts);
        let whole = match self {
            Self::Year | Self::Year2 => date.year(),
            Self::Month => date.month().into(),
            Self::Day => date.day().into(),
            Self::Quarter => date.quarter(year_starts).into(),
            Self::FiscalYear | Self::FiscalYear2 => fiscal,
            Self::FiscalEnd | Self::FiscalEnd2 => fiscal + u16::from(year_starts > 1),
        };
        whole % 10_u16.pow(self.width() as u32)
    }
}

impl Part {
    fn from_token(token: &str) -> Option<Self> {
        match token {
            "n" => Some(Self::Number { width: 1 }),
            "scope" => Some(Self::Scope),
            "luhn" => Some(Self::Luhn),
            _ => match token.strip_prefix("n:") {
                Some(width) => Some(Self::Number {
                    width: width.parse().ok()?,
                }),
                None => Field::ALL
                    .into_iter()
                    .find(|field| field.token() == token)
                    .map(Self::Date),
            },
        }
    }

    fn is_number(&self) -> bool {
        matches!(self, Self::Number { .. })
    }

    /// The bytes that it always prints. Zero for the number and the scope, which vary.
    #[inline]
    fn fixed_len(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Date(field) => field.width(),
            Self::Luhn => 1,
            Self::Number { .. } | Self::Scope => 0,
        }
    }

    /// Why it cannot follow `parts`, if it cannot.
    fn objection(&self, parts: &[Self]) -> Option<String> {
        let numbered = parts.iter().any(Self::is_number);
        match self {
            Self::Number { .. } if numbered => Some("a second {n}".into()),
            Self::Number { width } if !(1..=Format::MAX_WIDTH).contains(width) => {
                Some(format!("a width outside 1 to {}", Format::MAX_WIDTH))
            }
            Self::Scope if parts.contains(self) => Some("a second {scope}".into()),
            Self::Luhn if parts.contains(self) => Some("a second {luhn}".into()),
            Self::Luhn if !numbered => Some("{luhn} before the {n} that it checks".into()),
            _ => None,
        }
    }
}

impl Format {
    pub const MAX_CHARS: usize = 200;
    pub const MAX_WIDTH: usize = 32;

    pub fn new(text: &str) -> Result<Self> {
        if text.chars().nth(Self::MAX_CHARS).is_some() {
            let max = Self::MAX_CHARS;
            return Err(Error::invalid(
                format!("format \"{text:.40}...\" is longer than {max} characters"),
                "Use a shorter format.",
            ));
        }
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let fault = |what: &str| {
                let position = text[..text.len() - rest.len()].chars().count() + 1;
                let message = format!("format \"{text}\" has {what} at position {position}");
                Error::invalid(message, TOKENS)
            };
            let doubled = rest.starts_with("{{") || rest.starts_with("}}");
            if first == '{' && !doubled {
                let (token, after) = rest[1..]
                    .split_once('}')
                    .ok_or_else(|| fault("a { that is never closed"))?;
                let part = Part::from_token(token)
                    .ok_or_else(|| fault(&format!("an unknown token {{{token}}}")))?;
                if let Some(objection) = part.objection(&parts) {
                    return Err(fault(&objection));
                }
                parts.push(part);
                rest = after;
            } else if first == '}' && !doubled {
                return Err(fault("a } that closes nothing"));
            } else {
                match parts.last_mut() {
                    Some(Part::Text(literal)) => literal.push(first),
                    _ => parts.push(Part::Text(first.into())),
                }
                rest = &rest[first.len_utf8() + usize::from(doubled)..];
            }
        }
        if !parts.iter().any(Part::is_number) {
            let message = format!("format \"{text}\" has no {{n}} for the number");
            return Err(Error::invalid(message, TOKENS));
        }
        let text = text.to_owned();
        Ok(Self { text, parts })
    }

    /// `{n}`: how a series with no format prints.
    pub fn bare() -> &'static Self {
        static BARE: std::sync::LazyLock<Format> = std::sync::LazyLock::new(|| Format {
            text: "{n}".into(),
            parts: vec![Part::Number { width: 1 }],
        });
        &BARE
    }

    /// The format as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn has_scope(&self) -> bool {
        self.parts.contains(&Part::Scope)
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.parts.iter().filter_map(|part| match part {
            Part::Date(field) => Some(*field),
            _ => None,
        })
    }

    /// The digits that the number is padded to.
    pub fn width(&self) -> usize {
        let width = |part: &Part| match part {
            Part::Number { width } => Some(*width),
            _ => None,
        };
        self.parts.iter().find_map(width).unwrap_or(1)
    }

    /// The fewest characters that it prints, with an empty scope.
    pub fn min_chars(&self) -> usize {
        let chars = |part: &Part| match part {
            Part::Text(text) => text.chars().count(),
            part => part.fixed_len(),
        };
        self.parts.iter().map(chars).sum::<usize>() + self.width()
    }

    /// Whether only digits stand between the scope and the number, so that nothing but the
    /// number's width says where the scope ends.
    pub(crate) fn needs_fixed_width(&self) -> bool {
        let varies = |part: &Part| part.fixed_len() == 0;
        let separates =
            |part: &Part| matches!(part, Part::Text(t) if t.bytes().any(|b| !b.is_ascii_digit()));
        let mut between = self.parts.split(varies).skip(1).take(1).flatten();
        self.has_scope() && !between.any(separates)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
