//! Which keys belong to a series, and how a counter is shown.

use crate::{Counter, Definition, Key, Mode, Period, Rule, clean_scope};

/// The rule of a key that `series` governs, or that none does.
#[inline]
pub fn rule_of(series: Option<&Definition>) -> Rule {
    series.map_or(Rule::PLAIN, Definition::rule)
}

/// The key `exact`, and those from `from` up to but not including `below`, in byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyRange {
    pub exact: String,
    pub from: String,
    pub below: String,
}

impl KeyRange {
    /// The keys that the series `name` governs, or would.
    pub fn of_series(name: &str) -> Self {
        let name = name.trim_end_matches(' ');
        Self {
            exact: name.to_owned(),
            from: format!("{name}:"),
            below: format!("{name};"),
        }
    }

    /// The keys of a scope, and some more: [`Definition::is_of_scope`] tells which.
    pub fn around_scope(series: &Definition, scope: &str) -> Self {
        match clean_scope(scope) {
            "" => Self::of_series(&series.name),
            scope => Self::of_series(&format!("{}:{scope}", series.name)),
        }
    }
}

impl Definition {
    /// Whether `key`, which this series governs, is a counter of `scope`.
    pub fn is_of_scope(&self, key: Key, scope: &str) -> bool {
        self.split(key)
            .is_ok_and(|(own, _)| own == clean_scope(scope))
    }
}

/// A counter as `serialno.counters` and `serialno list` show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing<'a> {
    pub series: Option<&'a str>,
    pub scope: Option<&'a str>,
    pub period: Option<Period>,
    pub mode: Mode,
    /// How many numbers come before it wraps or is used up. None if it never rises.
    pub remaining: Option<i64>,
}

impl<'a> Listing<'a> {
    pub fn new(key: Key<'a>, series: Option<&'a Definition>, counter: Counter) -> Self {
        let parts = series.and_then(|series| series.split(key).ok());
        let (scope, period) = parts.unwrap_or_default();
        let remaining = rule_of(series).remaining(counter);
        Self {
            series: series.map(|series| &*series.name),
            scope: Some(scope).filter(|scope| !scope.is_empty()),
            period,
            mode: series.map_or(Mode::Gapless, |series| series.mode),
            remaining: remaining.map(|count| count.try_into().unwrap_or(i64::MAX)),
        }
    }
}
