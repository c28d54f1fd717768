//! A scope's own settings in SQL, and the rules of `configure`, as [`crate::settings`] has them.

use super::clock::{Zone, now};
use super::expr::{Expr, spell};
use super::{Refusal, Series, calendar, clean};
use crate::settings::{Objection, SERVER_ZONES};
use crate::{Date, Error, Key, Settings, zone};

/// A scope's stored settings, as SQL. Each is null where the scope follows the series.
#[derive(Clone, Copy, Debug)]
pub struct Own<'a> {
    pub prefix: &'a str,
    /// `text[]` on PostgreSQL. On MySQL, a text with a line feed after each.
    pub past_prefixes: &'a str,
    pub time_zone: &'a str,
    pub year_starts: &'a str,
}

/// The arguments of `configure`, as SQL. Each setting is null where it is to stay.
#[derive(Clone, Copy, Debug)]
pub struct Choice<'a> {
    pub scope: &'a str,
    pub prefix: &'a str,
    pub time_zone: &'a str,
    pub year_starts: &'a str,
}

/// What `configure` does with a scope's settings, as SQL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Configuring {
    /// To be tested in this order. PostgreSQL answers the test of a zone's name with its own 22023,
    /// for which [`crate::Definition::unknown_zone`] has better words.
    pub refusals: Vec<Refusal>,
    /// The settings to store.
    pub prefix: String,
    pub past_prefixes: String,
    pub time_zone: String,
    pub year_starts: String,
}

fn line_feed() -> Expr {
    spell("", "CHAR(10 USING utf8mb4)", [])
}

/// Whether `list`, which may be null, has `prefix`.
fn lists(list: &Expr, prefix: &Expr) -> Expr {
    let postgres = spell("($1 OPERATOR(@=) ANY ($0::@text[]))", "", [list, prefix]);
    let lines = Expr::concat([line_feed(), list.plain()]);
    let line = Expr::concat([line_feed(), prefix.clone(), line_feed()]);
    let mysql = Expr::all([lines.find(line).above(0), prefix.find(line_feed()).is(0)]);
    Expr::either(&postgres, &mysql).holds()
}

impl Series<'_> {
    /// The series as a scope with these settings has it, if it is configurable.
    pub fn with(self, own: Own) -> Self {
        let series = self.definition;
        if !series.configurable {
            return self;
        }
        let text = |own, default: &str| Expr::given(own).plain().or_else(default);
        // Where the format allows one month, every scope has that one.
        let year_starts = match series.allowed_months().len() {
            1 => self.year_starts,
            _ => Expr::given(own.year_starts).int().or_else(self.year_starts),
        };
        Self {
            prefix: text(own.prefix, &series.prefix),
            past_prefixes: Some(Expr::given(own.past_prefixes)),
            zone: Zone::Any(text(own.time_zone, &series.time_zone)),
            year_starts,
            ..self
        }
    }

    pub(super) fn knows_prefix(&self, prefix: &Expr) -> Expr {
        let known = self
            .definition
            .prefixes()
            .map(Expr::from)
            .chain([self.prefix.clone()]);
        let past = self.past_prefixes.iter().map(|list| lists(list, prefix));
        Expr::any(known.map(|it| prefix.is_exactly(it)).chain(past))
    }

    /// Compiles [`crate::Definition::configure`]. `has_counters` says whether the scope has any.
    pub fn configure(&self, own: Own, choice: Choice, has_counters: &str) -> Configuring {
        let series = self.definition;
        let (prefix, old_prefix) = (
            Expr::given(choice.prefix).plain(),
            Expr::given(own.prefix).plain(),
        );
        let past = Expr::given(own.past_prefixes);
        let gives_up = [
            prefix.is_exactly(&old_prefix).not().holds(),
            lists(&past, &old_prefix).not(),
        ];
        let gives_up = Expr::all(gives_up);
        let zone = spell(
            "@btrim($0)",
            "TRIM($0)",
            [&Expr::given(choice.time_zone).plain()],
        );
        let capitals = spell("@upper($0)", "UPPER($0)", [&zone]);
        let zone = capitals.is("UTC").choose("UTC", &zone).plain();
        let month = Expr::given(choice.year_starts);
        let old_month = Expr::given(own.year_starts).or_else(i64::from(series.year_starts));

        let allowed = series.allowed_months().into_iter();
        let is_allowed = Expr::any(allowed.map(|it| month.is(i64::from(it))));
        let moves_year = Expr::all([month.is(old_month).not(), Expr::given(has_counters)]);
        let mut refusals = self
            .refusals([(!series.configurable).into()].map(|it| (it, Objection::NotConfigurable)));
        refusals.extend(self.scope_refusals(choice.scope));
        refusals.push(self.key_too_long(choice.scope));
        refusals.extend(self.refusals(self.objections_to_prefix(&prefix, &past, &gives_up)));
        refusals.extend(self.refusals([
            (is_unknown(&zone, &capitals), Objection::UnknownZone),
            (is_allowed.not(), Objection::MonthNotAllowed),
            (moves_year, Objection::YearIsFixed),
        ]));

        let kept = spell(
            "COALESCE($0::@text[], '{}')",
            "COALESCE($1, '')",
            [&past, &past.plain()],
        );
        let longer = spell(
            "@array_append($0, $1)",
            "CONCAT($0, $1, $2)",
            [&kept, &old_prefix, &line_feed()],
        );
        Configuring {
            refusals,
            prefix: self.write(&prefix.or_else(&old_prefix)),
            past_prefixes: self.write(&gives_up.choose(longer, kept)),
            time_zone: self.write(&zone.or_else(Expr::given(own.time_zone).plain())),
            year_starts: self.write(&month.int().or_else(Expr::given(own.year_starts).int())),
        }
    }

    /// Compiles the refusals of [`crate::Definition::move_to`], to be tested in this order.
    ///
    /// `upcoming` is the number that the counter would issue, or null where it is used up. If `next`
    /// is above that, the counter moves to `next` less a `step`, and from `upcoming` to there is void.
    pub fn next_refusals(&self, next: &str, upcoming: &str, step: &str) -> Vec<Refusal> {
        let [next, upcoming, step] = [next, upcoming, step].map(Expr::given);
        let on_step = next
            .modulo(&step)
            .minus(upcoming.modulo(&step))
            .modulo(&step)
            .is(0);
        let given = |test: Expr| Expr::all([next.is_given(), test.holds().not()]);
        self.refusals([
            (
                next.above(self.definition.rule().max),
                Objection::NextAboveMax,
            ),
            (given(next.at_least(&upcoming)), Objection::NextGoesBack),
            (
                given(step.above(0).and_then(on_step)),
                Objection::NextOffStep,
            ),
        ])
    }

    fn objections_to_prefix(
        &self,
        prefix: &Expr,
        past: &Expr,
        gives_up: &Expr,
    ) -> Vec<(Expr, Objection)> {
        let format = self.definition.printed_format();
        if !format.has_prefix() {
            return vec![(prefix.is_given(), Objection::NoPrefixShown)];
        }
        let barred = format.barred_endings();
        let runs_on = Expr::all([
            (!barred.is_empty()).into(),
            prefix.len().above(0),
            prefix.right(1).place_in(&barred).above(0),
        ]);
        let lines = past.len().minus(past.plain().without("\n").len());
        let count = spell("@cardinality($0::@text[])", "$1", [past, &lines]);
        let is_full = Expr::all([
            gives_up.clone(),
            count.at_least(Settings::MAX_PAST_PREFIXES),
        ]);
        vec![
            (
                prefix.len().above(Settings::MAX_PREFIX_CHARS),
                Objection::PrefixTooLong,
            ),
            (prefix.is_printable().not(), Objection::PrefixNotPlain),
            (runs_on, Objection::PrefixRunsOn),
            (is_full, Objection::TooManyPrefixes),
        ]
    }

    fn key_too_long(&self, scope: &str) -> Refusal {
        let period = self
            .definition
            .period(Date::ANY)
            .map(|it| Expr::from(&*it.to_string()));
        let key = self.key_of(&clean(&Expr::given(scope)), period);
        let (name, max) = (&self.definition.name, Key::MAX_CHARS);
        let error = Error::new(
            crate::ErrorKind::KeyTooLong,
            format!("the scope makes a key of \"{name}\" longer than {max} characters"),
            "Use a shorter scope, such as an id in place of a name.",
        );
        self.refusal(&key.len().above(max), error)
    }

    fn refusals(&self, tests: impl IntoIterator<Item = (Expr, Objection)>) -> Vec<Refusal> {
        let tests = tests.into_iter().filter(|(test, _)| *test != false.into());
        (tests.map(|(test, it)| self.refusal(&test, it.to_configure(self.definition)))).collect()
    }
}

fn is_unknown(zone: &Expr, capitals: &Expr) -> Expr {
    let is_servers = Expr::any(SERVER_ZONES.map(|name| capitals.is(name)));
    let is_sound = Expr::all([
        zone.is_all(zone::PATTERN, zone::MAX_CHARS),
        is_servers.not(),
    ]);
    let converts = calendar::is_day(&Zone::Any(zone.clone()).day_of(&now()));
    zone.is_given().and_then(is_sound.and_then(converts).not())
}
