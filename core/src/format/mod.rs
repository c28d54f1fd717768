//! Formats: how a number is printed, such as `INV-{YYYY}-{n:6}`.

mod field;
mod overlap;
mod part;
mod print;
mod read;
mod split;
mod stamp;

use std::fmt;
use std::str::FromStr;

pub use field::Field;
pub(crate) use field::{Fields, MONTH_NAMES};
pub(crate) use overlap::Shape;
pub use part::{Base, Check, Part};
pub use print::Printer;
pub(crate) use print::push_scope;
pub use read::Parsed;
pub(crate) use split::{Layout, Split};
pub use stamp::Stamp;

use crate::{Error, Result};

const TOKENS: &str = "The tokens are {n}, {n:6}, {n:6:hex} or {n:6:base36}, {scope} or {scope:4}, \
    {prefix}, {YYYY}, {YY}, {MM}, {MON}, {DD}, {DDD}, {WW}, {GGGG}, {GG}, {Q}, {FY}, {FY:2}, \
    {FY_END}, {FY_END:2} and {luhn} or {mod97}. Write {{ and }} for braces.";

/// A checked format. It has one `{n}`, at most one `{scope}` or a leading `{prefix}`, and at most
/// one check, after `{n}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    text: String,
    parts: Vec<Part>,
    pub(crate) layout: Layout,
}

impl Format {
    pub const MAX_CHARS: usize = 200;
    /// The widest padding, and the most digits that are read as a number.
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
        let Some(layout) = Layout::new(&parts) else {
            let message = format!("format \"{text}\" has no {{n}} for the number");
            return Err(Error::invalid(message, TOKENS));
        };
        Ok(Self {
            text: text.to_owned(),
            parts,
            layout,
        })
    }

    /// `{n}`: how a series with no format prints.
    pub fn bare() -> &'static Self {
        static BARE: std::sync::LazyLock<Format> =
            std::sync::LazyLock::new(|| Format::new("{n}").expect("a format"));
        &BARE
    }

    /// The format as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    #[inline]
    pub fn has_scope(&self) -> bool {
        self.layout.free.is_some() && !self.has_prefix()
    }

    #[inline]
    pub fn has_prefix(&self) -> bool {
        matches!(self.parts[0], Part::Prefix)
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.parts.iter().filter_map(|part| match part {
            Part::Date(field) => Some(*field),
            _ => None,
        })
    }

    /// The digits that the number is padded to.
    #[inline]
    pub fn width(&self) -> usize {
        self.number().0
    }

    #[inline]
    pub fn base(&self) -> Base {
        self.number().1
    }

    #[inline]
    fn number(&self) -> (usize, Base) {
        match self.parts[self.layout.number] {
            Part::Number { width, base } => (width, base),
            _ => unreachable!("the layout points at the number"),
        }
    }

    /// The characters that the scope is padded to, or 0.
    #[inline]
    pub fn scope_width(&self) -> usize {
        match self.layout.free.map(|at| &self.parts[at]) {
            Some(Part::Scope { width }) => *width,
            _ => 0,
        }
    }

    /// The most characters that a scope may have, where it is padded and touches the number.
    #[inline]
    pub(crate) fn scope_limit(&self) -> Option<usize> {
        Some(self.scope_width()).filter(|&width| width > 0 && self.layout.touching)
    }

    /// The highest number that it can print, where that is not the highest integer.
    pub fn ceiling(&self) -> Option<i64> {
        let (width, base) = self.number();
        let count = i64::from(base.radix()).checked_pow(width as u32)?;
        (base != Base::Decimal).then_some(count - 1)
    }

    /// The characters that it prints at least, with this scope and prefix.
    pub fn min_chars_with(&self, scope_chars: usize, prefix: &str) -> usize {
        let chars = |part: &Part| match part {
            Part::Number { width, .. } => *width,
            Part::Scope { width } => scope_chars.max(*width),
            Part::Prefix => prefix.chars().count(),
            part => part.fixed_chars(),
        };
        self.parts.iter().map(chars).sum()
    }

    /// The fewest characters that it prints, with an empty scope and prefix.
    pub fn min_chars(&self) -> usize {
        self.min_chars_with(0, "")
    }

    /// The characters that a prefix may not end in: those of the token that follows it, unless text
    /// other than digits stands between the two.
    pub fn barred_endings(&self) -> String {
        let is_digits = |it: &&Part| matches!(it, Part::Text(_)) && !it.separates(Base::Decimal);
        let next = self.parts[1..].iter().find(|part| !is_digits(part));
        let next = next.filter(|_| self.has_prefix());
        next.and_then(Part::alphabet).unwrap_or_default()
    }

    /// This format with `prefix` as text in place of `{prefix}`.
    pub(crate) fn with_prefix(&self, prefix: &str) -> Result<Self> {
        match self.text.strip_prefix("{prefix}") {
            Some(rest) => Self::new(&format!("{}{rest}", Part::Text(prefix.into()))),
            None => Ok(self.clone()),
        }
    }

    /// Whether an integer column can hold what it prints.
    pub(crate) fn is_digits(&self) -> bool {
        let separates = |part: &Part| part.separates(Base::Decimal);
        self.layout.split == Split::Alone && !self.parts.iter().any(separates)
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
