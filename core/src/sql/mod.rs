//! A series as SQL expressions, for the editions that run inside the database without a library.
//!
//! Arguments and results are SQL text. An argument is repeated in the result, so it should be a
//! variable or a column. No collation, `search_path` or setting of the connection changes a result,
//! and no routine needs to be installed.
//!
//! A scope is text that is not null. A day is a date that [`Language::is_day`] has passed. An instant
//! is a `timestamptz` on PostgreSQL, and a `DATETIME` in UTC on MySQL.

mod calendar;
mod check;
mod clock;
mod cut;
mod expr;
mod fold;
mod language;
mod number;
mod read;
mod settings;
mod stamp;

pub use clock::AT_PATTERN;
pub use language::Language;
pub use read::{Reading, Stored};
pub use settings::{Choice, Configuring, Own};

use crate::definition::ScopeRule;
use crate::{Definition, Error, Format, Part, Reset};
use clock::{Written, Zone};
use expr::{Expr, spell};

/// An error to raise where a condition holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub when: String,
    pub error: Error,
}

/// A date or a timestamp that is written as text, read as [`crate::At::parse`] does.
///
/// All but the first may be evaluated only where it holds, and the last only for an instant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dated {
    /// It is never null, and raises no error.
    pub is_valid: String,
    /// The day as it is written.
    pub day: String,
    /// Whether it has a time and an offset, so that the time zone decides its day.
    pub is_instant: String,
    /// Null beyond the years 1000 to 9999, and where MySQL lacks the zone.
    pub day_in_zone: String,
}

impl Language {
    /// Whether a date is in the years 1000 to 9999. It is never null.
    pub fn is_day(self, day: &str) -> String {
        calendar::is_day(&Expr::given(day)).sql(self).into()
    }

    /// Whether a key ends in a period of `reset`. It is never null.
    pub fn ends_in_period(self, reset: Reset, key: &str) -> String {
        calendar::ends_in_period(reset, &Expr::given(key))
            .sql(self)
            .into()
    }

    /// The day of an instant in a zone. Null where MySQL lacks the zone.
    pub fn day_in(self, instant: &str, zone: &str) -> String {
        let zone = Zone::Any(Expr::given(zone).plain());
        zone.day_of(&Expr::given(instant)).sql(self).into()
    }

    /// Reads a text that has no spaces around it.
    pub fn read_at(self, text: &str, zone: &str) -> Dated {
        self.dated(text, &Zone::Any(Expr::given(zone).plain()))
    }

    fn dated(self, text: &str, zone: &Zone) -> Dated {
        let text = Written(Expr::given(text).plain());
        Dated {
            is_valid: text.is_valid().sql(self).into(),
            day: text.day().sql(self).into(),
            is_instant: text.is_instant().sql(self).into(),
            day_in_zone: text.day_in(zone).sql(self).into(),
        }
    }
}

/// A series in one language.
pub struct Series<'a> {
    pub definition: &'a Definition,
    language: Language,
    prefix: Expr,
    past_prefixes: Option<Expr>,
    zone: Zone,
    year_starts: Expr,
}

impl Definition {
    pub fn sql(&self, language: Language) -> Series<'_> {
        Series {
            definition: self,
            language,
            prefix: self.prefix.as_str().into(),
            past_prefixes: None,
            zone: Zone::new(&self.time_zone),
            year_starts: i64::from(self.year_starts).into(),
        }
    }
}

/// A scope as keys and formats hold it.
fn clean(scope: &Expr) -> Expr {
    scope.plain().without_end_spaces()
}

impl Series<'_> {
    /// The time zone's name, or its offset.
    pub fn time_zone(&self) -> String {
        match &self.zone {
            Zone::Any(zone) => self.write(zone),
            _ => self.language.text(&self.definition.time_zone),
        }
    }

    /// The day of an instant. Null where MySQL lacks the zone.
    pub fn day_of(&self, instant: &str) -> String {
        self.write(&self.zone.day_of(&Expr::given(instant)))
    }

    /// The day of the transaction's start, or on MySQL of the statement's.
    pub fn today(&self) -> String {
        self.write(&self.zone.day_of(&clock::now()))
    }

    /// As [`Language::read_at`], in the series' zone.
    pub fn read_at(&self, text: &str) -> Dated {
        self.language.dated(text, &self.zone)
    }

    /// The period as keys spell it. None for a series that never resets.
    pub fn period(&self, day: &str) -> Option<String> {
        self.period_of(&Expr::given(day)).map(|it| self.write(&it))
    }

    /// The counter's key, which may be too long.
    pub fn key(&self, scope: &str, day: &str) -> String {
        let period = self.period_of(&Expr::given(day));
        self.write(&self.key_of(&clean(&Expr::given(scope)), period))
    }

    /// The formatted number. Test [`Series::scope_refusals`] and [`Series::number_refusals`] first.
    pub fn print(&self, number: &str, scope: &str, day: &str) -> String {
        self.write(&self.printed(self.definition.printed_format(), number, scope, day))
    }

    /// The value for an integer column. Test [`Series::integer_refusals`] first.
    pub fn print_integer(&self, number: &str, day: &str) -> String {
        match self.definition.column_format(true) {
            bare if bare == Format::bare() => self.write(&Expr::given(number)),
            format => self.write(&self.printed(format, number, "''", day).bigint()),
        }
    }

    /// The scopes that the format cannot print.
    pub fn scope_refusals(&self, scope: &str) -> Vec<Refusal> {
        let scope = clean(&Expr::given(scope));
        let refusal = |rule| {
            let when = match rule {
                ScopeRule::NoLeadingZero => scope.left(1).is("0"),
                ScopeRule::AtMost(max) => scope.len().above(max),
            };
            self.refusal(&when, self.definition.scope_refusal(rule))
        };
        self.definition.scope_rules().map(refusal).collect()
    }

    /// The numbers that the format cannot print. Only a counter that was set by hand has them.
    pub fn number_refusals(&self, number: &str) -> Vec<Refusal> {
        let name = &self.definition.name;
        let error = Error::invalid(
            format!("a counter of \"{name}\" is below 0, and a format prints no negative number"),
            "Advance it to 0 or above.",
        );
        let when = Expr::from(0).above(Expr::given(number));
        let formatted = self.definition.format.is_some();
        formatted
            .then(|| self.refusal(&when, error))
            .into_iter()
            .collect()
    }

    /// The formatted numbers that a bigint cannot hold, to be tested in this order.
    pub fn integer_refusals(&self, number: &str, day: &str) -> Vec<Refusal> {
        let (name, format) = (&self.definition.name, self.definition.column_format(true));
        if format == Format::bare() {
            return Vec::new();
        }
        let text = self.printed(format, number, "''", day);
        let mut refusals = self.number_refusals(number);
        if matches!(format.parts()[0], Part::Date(_)) {
            let message =
                format!("an integer cannot keep the leading zero of a number of \"{name}\"");
            let error = Error::invalid(message, "Make it a text column.");
            refusals.push(self.refusal(&text.left(1).is("0"), error));
        }
        let value = spell("$0::numeric", "CAST(LEFT($0, 65) AS DECIMAL(65))", [&text]);
        let error = Error::new(
            crate::ErrorKind::KeyTooLong,
            format!("a number of \"{name}\" is too long for an integer column"),
            "Make it a text column, or shorten the format.",
        );
        refusals.push(self.refusal(&value.above(i64::MAX), error));
        refusals
    }

    fn printed(&self, format: &Format, number: &str, scope: &str, day: &str) -> Expr {
        let (scope, day) = (clean(&Expr::given(scope)), Expr::given(day));
        let mut pieces = Vec::new();
        for (at, part) in format.parts().iter().enumerate() {
            pieces.push(match part {
                Part::Text(text) => text.as_str().into(),
                Part::Number { width, base } => number::print(&Expr::given(number), *width, *base),
                Part::Scope { width: 0 } => scope.clone(),
                Part::Scope { width } => scope.padded(*width),
                Part::Prefix => self.prefix.clone(),
                Part::Date(field) => calendar::shown(*field, &day, &self.year_starts),
                Part::Check(kind) => check::digits(*kind, &format.parts()[..at], &pieces),
            });
        }
        Expr::concat(pieces)
    }

    fn period_of(&self, day: &Expr) -> Option<Expr> {
        let shown = |field| calendar::shown(field, day, &self.year_starts);
        calendar::period(self.definition.reset, shown)
    }

    fn key_of(&self, scope: &Expr, period: Option<Expr>) -> Expr {
        let scope = (scope.len().above(0)).choose(Expr::concat([":".into(), scope.clone()]), "");
        let period = period.into_iter().flat_map(|period| [":".into(), period]);
        Expr::concat(
            [self.definition.name.as_str().into(), scope]
                .into_iter()
                .chain(period),
        )
    }

    fn refusal(&self, when: &Expr, error: Error) -> Refusal {
        let when = self.write(&when.holds());
        Refusal { when, error }
    }

    fn write(&self, expr: &Expr) -> String {
        expr.sql(self.language).into()
    }
}
