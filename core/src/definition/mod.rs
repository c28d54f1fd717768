//! A series: its definition, its keys and its formatted numbers.

mod change;
mod replace;
mod scope;
mod unseen;

pub use change::Change;
pub(crate) use scope::ScopeRule;
pub use unseen::Unseen;

use crate::format::Shape;
use crate::{Date, Error, Format, Key, Mode, Parsed, Period, Printer, Reset, Result, Rule};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub mode: Mode,
    pub start: i64,
    pub step: i64,
    pub max: Option<i64>,
    pub cycle: bool,
    /// Without one, a number prints as itself.
    pub format: Option<Format>,
    pub reset: Reset,
    /// A fixed offset, or a name. Only the database can tell whether it names a zone.
    pub time_zone: String,
    /// The first month of the fiscal year.
    pub year_starts: u8,
    pub prefetch: u32,
    /// Formats that may have printed numbers before a redefinition, oldest first.
    pub past_formats: Vec<Format>,
    /// Whether each scope may choose its own prefix, time zone, fiscal year and next number.
    pub configurable: bool,
    /// What `{prefix}` prints.
    pub prefix: String,
    /// The other prefixes that are read. Only [`Definition::for_scope`] gives a series any.
    pub past_prefixes: Vec<String>,
}

/// A scope as keys and formats hold it.
///
/// A key loses its trailing spaces, so a scope must too: otherwise `a` and `a ` would be one tenant
/// in a series that never resets and two in one that does.
#[inline]
pub fn clean_scope(scope: &str) -> &str {
    scope.trim_end_matches(' ')
}

/// `a == b`, for loops over rows. Most scopes are empty, and `memcmp` takes a slow path in the
/// processor on the dangling pointer of empty text.
#[inline]
pub fn same_scope(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

impl Definition {
    /// The series behind `next_serial`.
    pub const NEXT_SERIAL: &str = "next_serial";

    /// A series with every field at its default.
    pub fn new(name: &str) -> Result<Self> {
        let name = Key::new(name)?.as_str();
        if name.is_empty() || name.contains(':') {
            return Err(Error::invalid(
                format!("\"{name}\" cannot name a series"),
                "A series' name is not empty and has no colon: it is the part of a key before the first colon.",
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            mode: Mode::Gapless,
            start: 1,
            step: 1,
            max: None,
            cycle: false,
            format: None,
            reset: Reset::Never,
            time_zone: "UTC".to_owned(),
            year_starts: 1,
            prefetch: 1,
            past_formats: Vec::new(),
            configurable: false,
            prefix: String::new(),
            past_prefixes: Vec::new(),
        })
    }

    /// The series of this name that exists without being defined, in concurrent mode.
    pub fn builtin(name: &str) -> Option<Self> {
        if name != Self::NEXT_SERIAL {
            return None;
        }
        Some(Self {
            mode: Mode::Concurrent,
            format: Format::new("{scope}-{YYYY}{MM}{n:4}").ok(),
            reset: Reset::Monthly,
            ..Self::new(name).ok()?
        })
    }

    #[inline]
    pub fn rule(&self) -> Rule {
        Rule {
            start: self.start,
            step: self.step,
            max: self.max.unwrap_or(i64::MAX),
            cycle: self.cycle,
        }
    }

    /// The format that numbers are printed in: `{n}` where the series has none.
    #[inline]
    pub fn printed_format(&self) -> &Format {
        self.format.as_ref().unwrap_or_else(|| Format::bare())
    }

    /// Every format that its numbers may be in, newest first.
    pub fn formats(&self) -> impl Iterator<Item = &Format> {
        std::iter::once(self.printed_format()).chain(self.past_formats.iter().rev())
    }

    /// Whether a document's date changes its key or its text.
    pub fn uses_date(&self) -> bool {
        self.reset != Reset::Never || self.printed_format().fields().next().is_some()
    }

    #[inline]
    pub fn period(&self, date: Date) -> Option<Period> {
        self.reset.period(date, self.year_starts)
    }

    /// The scope (empty for none) and the period of a key that this series governs.
    #[inline]
    pub fn split<'a>(&self, key: Key<'a>) -> Result<(&'a str, Option<Period>)> {
        let rest = key.as_str().get(self.name.len() + 1..).unwrap_or("");
        if self.reset == Reset::Never {
            return Ok((rest, None));
        }
        let (scope, period) = rest.rsplit_once(':').unwrap_or(("", rest));
        match self.reset.parse_period(period) {
            None => Err(self.not_a_period(key)),
            period => Ok((scope, period)),
        }
    }

    #[cold]
    fn not_a_period(&self, key: Key) -> Error {
        let Self { name, reset, .. } = self;
        let example = Date::checked(2027, 12, 31).and_then(|date| self.key("", date).ok());
        Error::invalid(
            format!("key \"{key}\" does not end in a period of the {reset} series \"{name}\""),
            format!(
                "Use a key such as \"{}\", or let next_number make it.",
                example.unwrap_or_default()
            ),
        )
    }

    /// The key of the counter for `scope` (empty for none) on `date`.
    pub fn key(&self, scope: &str, date: Date) -> Result<String> {
        self.check_scope(scope)?;
        let mut key = String::new();
        self.write_key(scope, self.period(date), &mut key)?;
        Ok(key)
    }

    /// As [`Definition::key`], for a period and into a buffer, whose contents it replaces. It takes
    /// any scope, so call [`Definition::check_scope`] before printing.
    #[inline]
    pub fn write_key<'a>(
        &self,
        scope: &str,
        period: Option<Period>,
        out: &'a mut String,
    ) -> Result<Key<'a>> {
        out.clear();
        out.push_str(&self.name);
        let scope = clean_scope(scope);
        if !scope.is_empty() {
            out.push(':');
            out.push_str(scope);
        }
        if let Some(period) = period {
            out.push(':');
            period.write(out);
        }
        Key::new(out)
    }

    /// What prints the numbers of `scope` on `date`.
    pub fn printer(&self, scope: &str, date: Date) -> Printer {
        let mut printer = Printer::default();
        self.rebind(scope, date, &mut printer);
        printer
    }

    /// As [`Definition::printer`], reusing a printer's memory.
    pub fn rebind(&self, scope: &str, date: Date, printer: &mut Printer) {
        let format = self.printed_format();
        let free = match format.has_prefix() {
            true => &self.prefix,
            false => clean_scope(scope),
        };
        format.bind(free, date, self.year_starts, printer);
    }

    /// The parts of `text` in the newest format that prints it, or else in the newest that would
    /// with other padding.
    #[inline]
    pub fn read<'a>(&self, text: &'a str) -> Option<Parsed<'a>> {
        self.read_among(self.formats(), text, "")
    }

    #[inline]
    pub(crate) fn read_among<'a, 'f>(
        &self,
        formats: impl Iterator<Item = &'f Format>,
        text: &'a str,
        scope: &str,
    ) -> Option<Parsed<'a>> {
        let is_known = |prefix: &str| self.prefixes().any(|it| it == prefix);
        let mut loose = None;
        for parsed in formats.filter_map(|format| format.read_for(text, scope)) {
            if !parsed.prefix.is_none_or(is_known) {
                continue;
            } else if parsed.exact {
                return Some(parsed);
            }
            loose = loose.or(Some(parsed));
        }
        loose
    }

    /// Every prefix that its numbers may have.
    pub(crate) fn prefixes(&self) -> impl Iterator<Item = &str> {
        (std::iter::once(&self.prefix).chain(&self.past_prefixes)).map(String::as_str)
    }

    /// What `format` can print in this series. See [`Shape::new`].
    pub(crate) fn shape(
        &self,
        format: &Format,
        scope: Option<&str>,
        highest: i64,
        resets: bool,
    ) -> Shape {
        let fixed = (!self.configurable).then(|| format.with_prefix(&self.prefix).ok());
        Shape::new(
            fixed.flatten().as_ref().unwrap_or(format),
            scope,
            highest,
            resets,
        )
    }

    /// A refusal of this definition, for `reason`.
    pub(crate) fn refusal(&self, reason: impl AsRef<str>, hint: impl Into<String>) -> Error {
        let (name, reason) = (&self.name, reason.as_ref());
        Error::invalid(format!("cannot define series \"{name}\": {reason}"), hint)
    }
}
