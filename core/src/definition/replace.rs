//! The checks of a definition against the counters that it will govern.

use crate::{Counter, Definition, Format, Key, Reset, Result, Rule};

impl Definition {
    /// This definition as the successor of `old`, unless it could issue a number or a text again.
    ///
    /// `old` is None where the series is new, and the built-in definition where that was in force.
    /// `counters` are all that the series governs, as they are before its step is copied into them.
    pub fn replacing(
        mut self,
        old: Option<&Self>,
        counters: impl Iterator<Item = (String, Counter)>,
    ) -> Result<Self> {
        let mut counters = counters.peekable();
        if counters.peek().is_none() {
            self.past_formats.clear();
            return Ok(self);
        }
        self.past_formats.clear();
        if let Some(old) = old {
            self.past_formats = self.formats_retired_from(old)?;
            self.check_periods_kept(old)?;
        }
        let old_rule = old.map_or(Rule::PLAIN, Self::rule);
        let resets = self.reset != Reset::Never;
        let future = self.shape(self.printed_format(), None, self.rule().max, resets);
        let suspects = self.suspects(old);

        for (key, counter) in counters {
            let key = Key::new(&key)?;
            let (scope, _) = self.split(key).map_err(|_| {
                self.refusal(
                    format!(
                        "its counter \"{key}\" does not end in a {} period",
                        self.reset
                    ),
                    "Give the series another name, or forget that counter first.",
                )
            })?;
            if let Err(error) = self.check_scope(scope) {
                let hint = "Keep {scope} unpadded, or forget that counter first.";
                let reason = format!("for its counter \"{key}\", {error}");
                return Err(self.refusal(reason, hint));
            }
            self.check_goes_on(key, counter, old_rule, old.is_none())?;
            let highest = match old_rule.cycle {
                true => old_rule.max.max(counter.current_no),
                false => counter.current_no,
            };
            let collides = |past: &&&Format| {
                self.shape(past, Some(scope), highest, resets)
                    .collides_with(&future)
            };
            if let Some(past) = suspects.iter().find(collides) {
                return Err(self.refusal(
                    format!(
                        "format \"{}\" could print again what \"{past}\" printed for \"{key}\"",
                        self.printed_format()
                    ),
                    "Give the new format some text that sets it apart, such as another prefix.",
                ));
            }
        }
        Ok(self)
    }

    /// The past formats whose texts this one may print again. Most are told apart whatever the scope
    /// and number, which spares a test for each counter.
    pub(super) fn suspects(&self, old: Option<&Self>) -> Vec<&Format> {
        let (max, resets) = (self.rule().max, self.reset != Reset::Never);
        let reprints = old.is_some_and(|old| max > old.rule().max || !old.prints_like(self));
        let future = self.shape(self.printed_format(), None, max, resets);
        let collides = |past: &&Format| {
            self.shape(past, None, i64::MAX, resets)
                .collides_with(&future)
        };
        self.past_formats
            .iter()
            .filter(|_| reprints)
            .filter(collides)
            .collect()
    }

    /// Whether the two print the same texts for the same numbers, and read the same.
    pub fn prints_like(&self, other: &Self) -> bool {
        let prefixes = |it: &Self| (it.configurable, it.prefix.clone());
        let shows_prefix = self.formats().any(Format::has_prefix);
        self.format == other.format && (!shows_prefix || prefixes(self) == prefixes(other))
    }

    /// A prefix that the series gives up is remembered as text in its formats.
    pub(super) fn formats_retired_from(&self, old: &Self) -> Result<Vec<Format>> {
        let mut formats: Vec<Format> = Vec::new();
        for format in old.past_formats.iter().chain([old.printed_format()]) {
            let goes_on = old.configurable || format == self.printed_format();
            let spelt = (!goes_on || old.prefix != self.prefix)
                .then(|| format.with_prefix(&old.prefix))
                .transpose()?;
            for format in spelt.into_iter().chain(goes_on.then(|| format.clone())) {
                formats.retain(|it| *it != format);
                formats.push(format);
            }
        }
        formats.retain(|format| format != self.printed_format());
        Ok(formats)
    }

    pub(super) fn check_periods_kept(&self, old: &Self) -> Result<()> {
        let field = if self.reset != old.reset {
            "reset"
        } else if self.year_starts != old.year_starts {
            "year_starts"
        } else {
            return Ok(());
        };
        Err(self.refusal(
            format!("{field} cannot change once there are counters, as their numbers could repeat"),
            "Define a new series for the new periods.",
        ))
    }

    /// Refuses a rule under which `counter` would go back, or is out of range already.
    fn check_goes_on(&self, key: Key, counter: Counter, old: Rule, is_new: bool) -> Result<()> {
        let (rule, last) = (self.rule(), counter.current_no);
        let restepped = Counter {
            step: rule.step,
            ..counter
        };
        let ends_now = |counter| rule.remaining(counter) == Some(0);
        let ended = old.remaining(counter) == Some(0);
        let step_changes = is_new || rule.step != old.step;
        let reason = if last > rule.max && (rule.max < old.max || (rule.cycle && !old.cycle)) {
            format!("counter \"{key}\" is at {last}, above max {}", rule.max)
        } else if rule.cycle && !ended && (ends_now(counter) || step_changes && ends_now(restepped))
        {
            format!("counter \"{key}\" is at {last} and would wrap at once, repeating its numbers")
        } else if self.format.is_some() && last < -rule.step {
            return Err(self.refusal(
                format!("counter \"{key}\" is at {last}, and a format prints no negative number"),
                "Advance the counter to 0 first.",
            ));
        } else {
            return Ok(());
        };
        Err(self.refusal(reason, "Give a higher max."))
    }
}
