//! The scopes that a padded `{scope:4}` cannot print.

use crate::{Definition, Error, Result, clean_scope};

/// What a scope must be like, so that it does not print like another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScopeRule {
    NoLeadingZero,
    AtMost(usize),
}

impl Definition {
    pub(crate) fn scope_rules(&self) -> impl Iterator<Item = ScopeRule> {
        let format = self.printed_format();
        let padded = (format.scope_width() > 0).then_some(ScopeRule::NoLeadingZero);
        padded
            .into_iter()
            .chain(format.scope_limit().map(ScopeRule::AtMost))
    }

    /// Refuses a scope whose numbers would look like those of another.
    #[inline]
    pub fn check_scope(&self, scope: &str) -> Result<()> {
        let broken = self.scope_rules().find(|rule| match rule {
            ScopeRule::NoLeadingZero => scope.starts_with('0'),
            ScopeRule::AtMost(max) => clean_scope(scope).chars().nth(*max).is_some(),
        });
        broken.map_or(Ok(()), |rule| Err(self.scope_refusal(rule)))
    }

    #[cold]
    pub(crate) fn scope_refusal(&self, rule: ScopeRule) -> Error {
        let (fault, hint) = match rule {
            ScopeRule::NoLeadingZero => (
                "starts with a zero".to_owned(),
                "Leave out its leading zeros: the format adds them.",
            ),
            ScopeRule::AtMost(max) => (
                format!("is longer than {max} characters"),
                "Use a shorter scope, or put a character such as - between it and {n} in the format.",
            ),
        };
        let name = &self.name;
        Error::invalid(
            format!("series \"{name}\" cannot print a scope that {fault}"),
            hint,
        )
    }
}
