//! Why `configure` refuses. The words depend on the series alone, so SQL can hold them as text.

use crate::{Definition, Error, Settings, zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Objection {
    NotConfigurable,
    NoPrefixShown,
    PrefixTooLong,
    PrefixNotPlain,
    PrefixRunsOn,
    TooManyPrefixes,
    UnknownZone,
    MonthNotAllowed,
    YearIsFixed,
    NextAboveMax,
    NextGoesBack,
    NextOffStep,
}

impl Objection {
    pub(crate) fn to_configure(self, series: &Definition) -> Error {
        let (name, (reason, hint)) = (&series.name, self.explain(series));
        Error::invalid(format!("cannot configure \"{name}\": {reason}"), hint)
    }

    /// The reason, and what to do.
    pub(crate) fn explain(self, series: &Definition) -> (String, &'static str) {
        match self {
            Self::NotConfigurable => (
                "the series is not configurable".into(),
                "Define it with configurable = true.",
            ),
            Self::NoPrefixShown => (
                "its format has no {prefix}".into(),
                "Start the format with {prefix}, or leave the prefix out.",
            ),
            Self::PrefixTooLong => (
                format!(
                    "the prefix is longer than {} characters",
                    Settings::MAX_PREFIX_CHARS
                ),
                "Use a shorter prefix.",
            ),
            Self::PrefixNotPlain => (
                "the prefix has a control character".into(),
                "Remove its tabs and line breaks.",
            ),
            Self::PrefixRunsOn => {
                let barred = series.printed_format().barred_endings();
                let barred = match barred.as_str() {
                    "0123456789" => "a digit".into(),
                    letters => format!("one of {letters}"),
                };
                (
                    format!("the prefix ends in {barred}, which the next token can print"),
                    "End it with another character, such as - or /.",
                )
            }
            Self::TooManyPrefixes => (
                format!(
                    "the scope has had {} other prefixes",
                    Settings::MAX_PAST_PREFIXES
                ),
                "Keep the present prefix.",
            ),
            Self::UnknownZone => ("the time zone is unknown".into(), zone::HINT),
            Self::MonthNotAllowed => match &series.allowed_months()[..] {
                all if all.len() == 12 => (
                    "year_starts is out of range".into(),
                    "Give a year_starts from 1 to 12.",
                ),
                months => {
                    let months: Vec<String> = months.iter().map(u8::to_string).collect();
                    (
                        format!("its format allows only year_starts {}", months.join(", ")),
                        "A format with {FY} or {FY_END} allows every month.",
                    )
                }
            },
            Self::YearIsFixed => (
                "year_starts cannot change once the scope has counters".into(),
                "Its numbers could repeat. Use a new scope for the new periods.",
            ),
            Self::NextAboveMax => (
                format!("next is above max {}", series.rule().max),
                "Give a lower number.",
            ),
            Self::NextGoesBack => (
                "next is below the counter's next number".into(),
                "A counter only goes forward. Preview shows where it is.",
            ),
            Self::NextOffStep => (
                "next is not on the counter's steps".into(),
                "Give the previewed number plus a multiple of the step.",
            ),
        }
    }
}
