//! Applying the arguments of `define`, with the checks that need no counters.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::format::Fields;
use crate::{Base, Date, Definition, Error, Format, Reset, Result, zone};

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
    pub configurable: Option<bool>,
    pub prefix: Option<String>,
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
        // A max that came from the old format goes with it.
        let kept = self
            .max
            .filter(|_| self.max != self.printed_format().ceiling());
        let max = change.max.or(kept).filter(|&max| max != i64::MAX);
        new.max = max.or(new.printed_format().ceiling());
        if let Some(step) = change.step {
            new.step = self.within("step", step, 1..=i64::MAX)?;
        }
        if let Some(month) = change.year_starts {
            new.year_starts = self.within("year_starts", month, 1..=12)? as u8;
        }
        if let Some(prefetch) = change.prefetch {
            new.prefetch = self.within("prefetch", prefetch, 1..=Self::MAX_PREFETCH)? as u32;
        }
        if let Some(prefix) = &change.prefix {
            new.prefix.clone_from(prefix);
        }
        new.configurable = change.configurable.unwrap_or(new.configurable);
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
        if !zone::is_plausible(&self.time_zone) {
            let reason = format!("time zone \"{:.70}\" is unknown", self.time_zone);
            return Err(self.refusal(reason, zone::HINT));
        }
        self.check_own_prefix()?;
        let Some(format) = &self.format else {
            return Ok(());
        };
        if start < 0 {
            let reason = format!("a format cannot print the negative start {start}");
            return Err(self.refusal(reason, "Start at 0 or above."));
        }
        if let Some(ceiling) = format.ceiling().filter(|&ceiling| max > ceiling) {
            return Err(self.refusal(
                format!("max {max} is above {ceiling}, the last that \"{format}\" can print"),
                "Widen the number, or lower the max.",
            ));
        }
        self.check_scope_ends(format)?;
        self.check_periods_differ(format)
    }

    /// Refuses a format in which a scope's last characters could be the number's first.
    fn check_scope_ends(&self, format: &Format) -> Result<()> {
        if !format.has_scope() || format.scope_width() > 0 || !format.layout.touching {
            return Ok(());
        }
        let (problem, hint) = match format.base() {
            Base::Decimal if Base::Decimal.digits(self.rule().max) <= format.width() => {
                return Ok(());
            }
            Base::Decimal => (
                "could print the same text twice",
                "Put a character that is not a digit between {scope} and {n}, \
                 pad the scope as in {scope:4}, or set a max that fits the number's width.",
            ),
            _ => (
                "cannot be read back safely",
                "Put a character such as - between {scope} and {n}, or pad the scope as in {scope:4}.",
            ),
        };
        let reason = format!(
            "format \"{format}\" {problem}, since nothing shows where the scope and the number meet"
        );
        Err(self.refusal(reason, hint))
    }

    /// Refuses a format that does not show which period a number is of, as each has a number 1.
    fn check_periods_differ(&self, format: &Format) -> Result<()> {
        if (format.fields().collect::<Fields>()).tell(self.reset, self.year_starts) {
            return Ok(());
        }
        let needed = match self.reset {
            Reset::Yearly if self.year_starts > 1 => "{FY} or {FY_END}",
            Reset::Quarterly if self.year_starts > 1 => "{FY} and {Q}",
            Reset::Never | Reset::Yearly => "{YYYY} or {YY}",
            Reset::Quarterly => "{YYYY} and {Q}",
            Reset::Monthly => "{YYYY} and {MM}",
            Reset::Weekly => "{GGGG} and {WW}",
            Reset::Daily => "{YYYY}, {MM} and {DD}",
        };
        let problem = match self.dates_printed_alike() {
            Some((a, b)) => format!("would print the same text twice, on {a} and on {b}"),
            None => "does not show its period plainly".into(),
        };
        Err(self.refusal(
            format!("with a {} reset, format \"{format}\" {problem}", self.reset),
            format!("Put {needed} in the format."),
        ))
    }

    /// Two days of different periods that the format shows in the same way, as an example.
    fn dates_printed_alike(&self) -> Option<(Date, Date)> {
        let start = Date::checked(2027, 1, 1)?;
        let mut first_to_show = HashMap::new();
        let mut dates = (0..7 * 366).filter_map(|days| start.plus_days(days));
        dates.find_map(|date| {
            let shown = self.printer("", date).print(self.start);
            let first = *first_to_show.entry(shown).or_insert(date);
            (self.period(first) != self.period(date)).then_some((first, date))
        })
    }
}
