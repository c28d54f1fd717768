//! Replacing a definition by a script, whose author cannot see the counters that it will meet.

use crate::sql::Language;
use crate::{Definition, Reset, Result, Rule, Settings};

/// A definition as a script stores it, and what the script must not find when it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unseen {
    pub series: Definition,
    /// A condition on a counter's row. It holds wherever [`Definition::replacing`] would refuse, and
    /// for some counters that it would let pass.
    pub doubtful_counter: Option<String>,
    /// Whether some settings that a scope may have are no longer allowed.
    pub doubts_settings: bool,
}

impl Definition {
    /// As [`Definition::replacing`], for any counters.
    pub fn replacing_unseen(mut self, old: Option<&Self>, language: Language) -> Result<Unseen> {
        self.past_formats = old.map_or(Ok(Vec::new()), |old| self.formats_retired_from(old))?;
        let (rule, old_rule) = (self.rule(), old.map_or(Rule::PLAIN, Self::rule));
        let Rule { max, step, .. } = rule;
        let old_scope_rules = old.into_iter().flat_map(Self::scope_rules);
        let narrows_scopes =
            self.scope_rules().next().is_some() && self.scope_rules().ne(old_scope_rules);
        let moves_periods = old.is_some_and(|old| self.check_periods_kept(old).is_err());
        let ends = |rule: Rule| (rule.max, rule.step, rule.cycle);
        let key = language.name("key");
        let doubts = [
            (
                moves_periods || narrows_scopes || !self.suspects(old).is_empty(),
                "TRUE".into(),
            ),
            (
                old.is_none() && self.reset != Reset::Never,
                format!("NOT ({})", language.ends_in_period(self.reset, &key)),
            ),
            (max < old_rule.max, format!("current_no > {max}")),
            (
                rule.cycle && ends(rule) != ends(old_rule),
                format!("current_no > {max} - GREATEST(step, {step})"),
            ),
            (self.format.is_some(), format!("current_no < -{step}")),
        ];
        let doubts = doubts.into_iter().filter(|it| it.0).map(|it| it.1);
        Ok(Unseen {
            doubtful_counter: doubts.reduce(|a, b| format!("{a} OR {b}")),
            doubts_settings: old.is_some_and(|old| self.narrows_settings(old)),
            series: self,
        })
    }

    /// Only a month, and the last character of a prefix, can be allowed by one format and not another.
    fn narrows_settings(&self, old: &Self) -> bool {
        let months = (1..=12).map(|month| Settings {
            year_starts: Some(month),
            ..Settings::default()
        });
        let prefixes = (' '..='~').map(|last| Settings {
            prefix: Some(last.into()),
            ..Settings::default()
        });
        let allows = |series: &Self, settings: &Settings| series.check_in_use("", settings).is_ok();
        old.configurable
            && months
                .chain(prefixes)
                .any(|it| allows(old, &it) && !allows(self, &it))
    }
}
