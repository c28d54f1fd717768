//! What each scope of a configurable series chooses for itself, and the rules of `configure`.

mod objection;

pub(crate) use objection::Objection;

use crate::format::Fields;
use crate::plan::Void;
use crate::{Counter, Definition, Error, Field, Reset, Result, zone};

/// A scope's own settings. What is None follows the series.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub prefix: Option<String>,
    pub time_zone: Option<String>,
    pub year_starts: Option<u8>,
    /// The prefixes that it had before, oldest first. The series' own is read without being here.
    pub past_prefixes: Vec<String>,
}

/// The settings that `configure` is given. What is None stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub prefix: Option<String>,
    pub time_zone: Option<String>,
    pub year_starts: Option<i64>,
}

/// The reason in the record of the numbers that `next` passes over.
pub const PASSED_OVER: &str = "passed over by configure";

/// Names under which a server offers its own zone, which can change.
pub(crate) const SERVER_ZONES: [&str; 2] = ["SYSTEM", "LOCALTIME"];

impl Settings {
    pub const MAX_PREFIX_CHARS: usize = 32;
    pub const MAX_PAST_PREFIXES: usize = 200;
}

impl Definition {
    /// The series as it numbers and reads the documents of a scope with these settings.
    pub fn for_scope(&self, settings: &Settings) -> Self {
        let mut own = self.clone();
        own.adopt(self, settings.clone());
        own
    }

    /// As [`Definition::for_scope`], reusing this copy of `series`.
    pub fn adopt(&mut self, series: &Self, settings: Settings) {
        if !series.configurable {
            return;
        }
        self.past_prefixes = settings.past_prefixes;
        if settings.prefix.is_some() {
            self.past_prefixes.push(series.prefix.clone());
        }
        (self.prefix).clone_from(settings.prefix.as_ref().unwrap_or(&series.prefix));
        (self.time_zone).clone_from(settings.time_zone.as_ref().unwrap_or(&series.time_zone));
        self.year_starts = settings.year_starts.unwrap_or(series.year_starts);
    }

    /// Whether a scope can choose a month that changes its keys, or what its numbers show of them.
    pub fn year_can_vary(&self) -> bool {
        let is_fiscal = |field| Field::YEARS[..4].contains(&field);
        let matters = || match self.reset {
            Reset::Never => false,
            Reset::Yearly | Reset::Quarterly => true,
            _ => self.printed_format().fields().any(is_fiscal),
        };
        self.configurable && matters() && self.allowed_months().len() > 1
    }

    /// The months in which a fiscal year can start, so that the format still shows each period.
    pub fn allowed_months(&self) -> Vec<u8> {
        let fields = (self.format.as_ref()).map(|format| format.fields().collect::<Fields>());
        let allows = |&month: &u8| fields.is_none_or(|fields| fields.tell(self.reset, month));
        (1..=12).filter(allows).collect()
    }

    /// The settings of `scope` after `choice`. Whether its zone exists is left to `zone_exists`,
    /// which is asked only about names.
    pub fn configure(
        &self,
        scope: &str,
        old: &Settings,
        choice: &Choice,
        has_counters: impl FnOnce() -> Result<bool>,
        zone_exists: impl FnOnce(&str) -> bool,
    ) -> Result<Settings> {
        let refuse = |objection: Objection| Err(objection.to_configure(self));
        if !self.configurable {
            return refuse(Objection::NotConfigurable);
        }
        self.key(scope, crate::Date::ANY)?;
        let mut new = old.clone();
        if let Some(prefix) = &choice.prefix {
            if !self.printed_format().has_prefix() {
                return refuse(Objection::NoPrefixShown);
            } else if let Some(objection) = self.objection_to_prefix(prefix) {
                return refuse(objection);
            }
            let given_up = new.prefix.replace(prefix.clone());
            let is_news = |it: &String| it != prefix && !old.past_prefixes.contains(it);
            new.past_prefixes.extend(given_up.filter(is_news));
            if new.past_prefixes.len() > Settings::MAX_PAST_PREFIXES {
                return refuse(Objection::TooManyPrefixes);
            }
        }
        if let Some(zone) = &choice.time_zone {
            let zone = zone.trim_matches(' ');
            let is = |name: &str| zone.eq_ignore_ascii_case(name);
            let zone = if is("UTC") { "UTC" } else { zone };
            let is_sound = zone::is_plausible(zone) && !SERVER_ZONES.into_iter().any(is);
            if !is_sound || zone::fixed_offset(zone).is_none() && !zone_exists(zone) {
                return refuse(Objection::UnknownZone);
            }
            new.time_zone = Some(zone.to_owned());
        }
        if let Some(month) = choice.year_starts {
            let mut allowed = self.allowed_months().into_iter();
            let Some(month) = allowed.find(|&it| i64::from(it) == month) else {
                return refuse(Objection::MonthNotAllowed);
            };
            if month != old.year_starts.unwrap_or(self.year_starts) && has_counters()? {
                return refuse(Objection::YearIsFixed);
            }
            new.year_starts = Some(month);
        }
        Ok(new)
    }

    /// `counter` moved so that it issues `next`, and the record of what it passes over. None where
    /// that is its next number already.
    pub fn move_to(&self, counter: Option<Counter>, next: i64) -> Result<Option<(Counter, Void)>> {
        let refuse = |objection: Objection| Err(objection.to_configure(self));
        let (rule, step) = (self.rule(), counter.map_or(self.step, |it| it.step));
        let upcoming = rule.take_up_to(counter, 1);
        let first = upcoming.first();
        if next > rule.max {
            return refuse(Objection::NextAboveMax);
        } else if upcoming.is_empty() || next < first {
            return refuse(Objection::NextGoesBack);
        } else if step < 1 || !next.abs_diff(first).is_multiple_of(step.unsigned_abs()) {
            return refuse(Objection::NextOffStep);
        }
        Ok((next > first).then(|| {
            let (last, reason) = (next - step, PASSED_OVER.into());
            let moved = Counter {
                current_no: last,
                step,
            };
            (
                moved,
                Void {
                    first,
                    last,
                    reason,
                },
            )
        }))
    }

    /// Refuses this definition of a series, if it would not allow what `scope` has chosen.
    pub fn check_in_use(&self, scope: &str, settings: &Settings) -> Result<()> {
        let refuse = |reason: String, hint: String| Err(self.refusal(reason, hint));
        if !self.configurable {
            return refuse(
                format!("scope \"{scope}\" has settings of its own, so it must stay configurable"),
                "Keep configurable = true, or forget the scopes that have settings.".into(),
            );
        }
        if let Some(prefix) = &settings.prefix
            && let Some(objection) = self.objection_to_prefix(prefix)
        {
            let (reason, _) = objection.explain(self);
            return refuse(
                format!("scope \"{scope}\" has the prefix \"{prefix}\", and {reason}"),
                "Put a character such as - after {prefix}, or configure that scope first.".into(),
            );
        }
        match settings.year_starts {
            Some(month) if !self.allowed_months().contains(&month) => refuse(
                format!(
                    "the year of scope \"{scope}\" starts in month {month}, \
                     for which format \"{}\" would print the same text twice",
                    self.printed_format()
                ),
                "Show the fiscal year in the format, with {FY} or {FY_END}.".into(),
            ),
            _ => Ok(()),
        }
    }

    /// The error for a zone that the server lacks.
    pub fn unknown_zone(&self) -> Error {
        Objection::UnknownZone.to_configure(self)
    }

    /// The series' own prefix follows the rules of a scope's.
    pub(crate) fn check_own_prefix(&self) -> Result<()> {
        if let Some(objection) = self.objection_to_prefix(&self.prefix) {
            let (reason, hint) = objection.explain(self);
            return Err(self.refusal(reason, hint));
        }
        let spelt = self.printed_format().with_prefix(&self.prefix);
        spelt
            .map(drop)
            .map_err(|error| self.refusal(format!("with its prefix, {error}"), error.hint))
    }

    fn objection_to_prefix(&self, prefix: &str) -> Option<Objection> {
        if prefix.chars().nth(Settings::MAX_PREFIX_CHARS).is_some() {
            Some(Objection::PrefixTooLong)
        } else if prefix.bytes().any(|byte| byte.is_ascii_control()) {
            Some(Objection::PrefixNotPlain)
        } else {
            let last = prefix.chars().next_back()?;
            let is_barred = self.printed_format().barred_endings().contains(last);
            is_barred.then_some(Objection::PrefixRunsOn)
        }
    }
}
