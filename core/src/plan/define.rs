//! Creating, changing and dropping a series.

use super::Notice;
use crate::{Change, Counter, Definition, Error, Result};

/// What `define` writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redefinition {
    pub series: Definition,
    /// The step to copy into the series' counters. Without one, each keeps its own.
    pub step: Option<i64>,
    /// That a new series has taken over counters.
    pub takeover: Option<Notice>,
}

/// Plans `change` to the series `name`, unless it could issue a number or a text again.
///
/// `old` is None where the series is new, and `counters` are all that it governs.
pub fn define(
    name: &str,
    old: Option<&Definition>,
    change: &Change,
    counters: impl Iterator<Item = (String, Counter)>,
) -> Result<Redefinition> {
    let new = match old {
        Some(old) => old.changed(change)?,
        None => Definition::new(name)?.changed(change)?,
    };
    let mut count = 0;
    let series = new.replacing(old, counters.inspect(|_| count += 1))?;
    Ok(Redefinition {
        step: change.step,
        takeover: (old.is_none() && count > 0).then(|| takeover(&series, count)),
        series,
    })
}

/// The arguments of `define` that make a series `new`. The step is among them only where the series
/// is new or changes it, so that any other change leaves a counter its own.
pub fn change_between(old: Option<&Definition>, new: &Definition) -> Change {
    Change {
        mode: Some(new.mode.to_string()),
        start: Some(new.start),
        step: Some(new.step).filter(|&step| old.is_none_or(|old| old.step != step)),
        max: Some(new.rule().max),
        cycle: Some(new.cycle),
        format: Some(new.format.as_ref().map_or("", |it| it.as_str()).to_owned()),
        reset: Some(new.reset.to_string()),
        time_zone: Some(new.time_zone.clone()),
        year_starts: Some(new.year_starts.into()),
        prefetch: Some(new.prefetch.into()),
        configurable: Some(new.configurable),
        prefix: Some(new.prefix.clone()),
    }
}

/// Whether counters must catch up with the sources both before and after this change.
///
/// Before, since only a counter makes a series remember its old format. After, since the new one
/// may match rows that the old one ignored.
pub fn rereads_sources(old: &Definition, new: &Definition) -> bool {
    !old.prints_like(new)
}

/// Refuses to drop a series whose numbers would then be issued again. `hint` says how to insist.
pub fn check_drop(name: &str, first_key: Option<&str>, hint: &str) -> Result<()> {
    first_key.map_or(Ok(()), |key| {
        let message =
            format!("cannot drop series \"{name}\": it still has counters, such as \"{key}\"");
        Err(Error::invalid(message, hint))
    })
}

fn takeover(series: &Definition, counters: usize) -> Notice {
    let end = match (series.max, series.cycle) {
        (None, _) => "have no maximum and do not cycle".to_owned(),
        (Some(max), true) => format!("wrap past {max}"),
        (Some(max), false) => format!("stop at {max} and do not cycle"),
    };
    let name = &series.name;
    Notice {
        message: format!(
            "series \"{name}\" takes over its existing counters ({counters}), which now {end}"
        ),
        hint: "Without a series they wrapped past 999999. To keep that, set max to 999999 and cycle to true."
            .into(),
    }
}
