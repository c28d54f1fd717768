//! Applying the arguments of `define`, with the checks that need no counters.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::{Date, Definition, Error, Format, Reset, Result};

/// The arguments of `define`. What is None stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub mode: Option<String>,
    pub start: Option<i64>,
    pub step: Option<i64>,
    /// `i64::MAX` takes the maximum away.
    pub max: Option<i64>,
    pub cycle: Option<bool>,
    /// Empty text takes the format away.
    pub format: Option<String>,
    pub reset: Option<String>,
    pub time_zone: Option<String>,
    pub year_starts: Option<i64>,
    pub prefetch: Option<i64>,
}

impl Definition {
    pub const MAX_PREFETCH: i64 = 1_000_000;

    /// This definition with `change` applied, if that makes a sound one.
    pub fn changed(&self, change: &Change) -> Result<Self> {
        let named = |error: Error| self.refusal(error.message, error.hint);
        let mut new = self.clone();
        if let Some(mode) = &change.mode {
            new.mode = mode.parse().map_err(named)?;
        }
        if let Some(reset) = &change.reset {
            new.reset = reset.parse().map_err(named)?;
        }
        if let Some(format) = &change.format {
            let format = (!format.is_empty()).then(|| Format::new(format));
            new.format = format.transpose().map_err(named)?;
        }
        if let Some(zone) = &change.time_zone {
            zone.trim().clone_into(&mut new.time_zone);
        }
        if let Some(max) = change.max {
            new.max = (max != i64::MAX).then_some(max);
        }
        if let Some(step) = change.step {
            new.step = self.within("step", step, 1..=i64::MAX)?;
        }
        if let Some(month) = change.year_starts {
            new.year_starts = self.within("year_starts", month, 1..=12)? as u8;
        }
        if let Some(prefetch) = change.prefetch {
            new.prefetch = self.within("prefetch", prefetch, 1..=Self::MAX_PREFETCH)? as u32;
        }
        new.start = change.start.unwrap_or(new.start);
        new.cycle = change.cycle.unwrap_or(new.cycle);
        new.check()?;
        Ok(new)
    }

    fn within(&self, field: &str, value: i64, range: RangeInclusive<i64>) -> Result<i64> {
        if range.contains(&value) {
            return Ok(value);
        }
        let hint = match range.into_inner() {
            (low, i64::MAX) => format!("Give a {field} of {low} or more."),
            (low, high) => format!("Give a {field} from {low} to {high}."),
        };
        Err(self.refusal(format!("{field} {value} is out of range"), hint))
    }

    fn check(&self) -> Result<()> {
        let (start, max) = (self.start, self.rule().max);
        if start > max {
            let reason = format!("start {start} is above max {max}");
            return Err(self.refusal(reason, "Lower the start or raise the max."));
        }
        if self.time_zone.is_empty() {
            let hint = "Name a zone such as UTC or Asia/Tokyo.";
            return Err(self.refusal("the time zone is empty", hint));
        }
        let Some(format) = &self.format else {
            return Ok(());
        };
        if start < 0 {
            let reason = format!("a format cannot print the negative start {start}");
            return Err(self.refusal(reason, "Start at 0 or above."));
        }
        if format.needs_fixed_width() && max.max(1).ilog10() as usize >= format.width() {
            return Err(self.refusal(
                format!(
                    "format \"{format}\" could print the same text twice, \
                     since nothing shows where the scope and the number meet"
                ),
                "Put a character that is not a digit between {scope} and {n}, \
                 or set a max that fits the number's width.",
            ));
        }
        self.check_periods_differ(format)
    }

    /// Refuses a format that shows the same date in two periods, each of which has a number 1.
    fn check_periods_differ(&self, format: &Format) -> Result<()> {
        // Tokens repeat from year to year or not within a century, so two days a month over three
        // years meet every case.
        let dates = (2027..2030)
            .flat_map(|year| (1..=12).flat_map(move |month| [(year, month, 1), (year, month, 2)]))
            .filter_map(|(year, month, day)| Date::checked(year, month, day));
        let mut first_to_show = HashMap::new();
        for date in dates {
            let shown = self.printer("", date).print(self.start);
            let first = *first_to_show.entry(shown).or_insert(date);
            if self.period(first) != self.period(date) {
                let needed = match self.reset {
                    Reset::Yearly if self.year_starts > 1 => "{FY} or {FY_END}",
                    Reset::Quarterly if self.year_starts > 1 => "{FY} and {Q}",
                    Reset::Never | Reset::Yearly => "{YYYY} or {YY}",
                    Reset::Quarterly => "{YYYY} and {Q}",
                    Reset::Monthly => "{YYYY} and {MM}",
                    Reset::Daily => "{YYYY}, {MM} and {DD}",
                };
                return Err(self.refusal(
                    format!(
                        "with a {} reset, format \"{format}\" would print the same text twice, \
                         on {first} and on {date}",
                        self.reset
                    ),
                    format!("Put {needed} in the format."),
                ));
            }
        }
        Ok(())
    }
}
