//! Explaining a gap, and taking back one that a slip has made.

use crate::{Counter, Definition, Error, Key, Mode, Result, Rule, Run};

/// Issued numbers that are in no row, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Void {
    pub first: i64,
    pub last: i64,
    pub reason: String,
}

impl Void {
    pub const MAX_REASON_CHARS: usize = 1000;

    /// The record that a user asks for. `issued` is the counter's last number, if it has one.
    pub fn new(key: Key, issued: Option<i64>, first: i64, last: i64, reason: &str) -> Result<Self> {
        let refuse = |why: String, hint: &str| {
            let message = format!("cannot void {first} to {last} of \"{key}\": {why}");
            Err(Error::invalid(message, hint))
        };
        let (reason, max) = (reason.trim(), Self::MAX_REASON_CHARS);
        match issued {
            _ if first > last => {
                refuse("the range is empty".into(), "Give the lower number first.")
            }
            _ if reason.is_empty() => refuse(
                "the reason is empty".into(),
                "Say why these numbers are in no row.",
            ),
            _ if reason.chars().nth(max).is_some() => refuse(
                format!("the reason is longer than {max} characters"),
                "Give a shorter reason.",
            ),
            None => refuse("there is no such counter".into(), "Check the key."),
            Some(issued) if last > issued => refuse(
                format!("the counter has issued nothing above {issued}"),
                "Advance the counter first, if those numbers are to be left out.",
            ),
            Some(_) => Ok(Self {
                first,
                last,
                reason: reason.to_owned(),
            }),
        }
    }

    /// The record of the numbers that `skip` has passed over in the counter's present lap.
    pub fn skipped(rule: Rule, run: &Run) -> Option<Self> {
        let last = (!run.is_empty()).then(|| run.counter().current_no)?;
        let first = match run.len_in_lap() < run.len() {
            true => rule.start,
            false => run.first(),
        };
        (first <= last).then(|| Self {
            first,
            last,
            reason: "skipped".into(),
        })
    }
}

/// The error for an action, such as `audit`, on a series whose numbers are stored nowhere.
pub fn no_sources(series: &str, action: &str) -> Error {
    Error::invalid(
        format!("series \"{series}\" has no source, so there is nothing to {action} by"),
        "Say where its numbers are stored, by attaching a column or adding a source.",
    )
}

/// The series of `key`, unless its rows could be hiding a number that has been issued.
pub fn check_rewind<'a>(
    key: Key,
    series: Option<&'a Definition>,
    has_sources: bool,
) -> Result<&'a Definition> {
    let series =
        (series.filter(|_| has_sources)).ok_or_else(|| no_sources(key.series(), "rewind"))?;
    if series.mode != Mode::Gapless {
        return Err(Error::invalid(
            format!(
                "cannot rewind \"{key}\": its series is {}, not gapless",
                series.mode
            ),
            "Open transactions may hold numbers that no row shows yet. Void the gap instead.",
        ));
    }
    series.split(key).map(|_| series)
}

/// `counter` set back by whole steps to the highest number that a row holds or that is void.
/// None if it is no further than that.
pub fn rewind(
    series: &Definition,
    counter: Counter,
    held: Option<i64>,
    voided: Option<i64>,
) -> Option<Counter> {
    let floor = held.max(voided).map(i128::from);
    let floor = floor.max(Some(i128::from(series.start) - 1))?;
    let (current, step) = (i128::from(counter.current_no), i128::from(counter.step));
    if step < 1 || current <= floor {
        return None;
    }
    let current_no = i64::try_from(floor - (floor - current).rem_euclid(step)).ok()?;
    Some(Counter {
        current_no,
        ..counter
    })
}

/// Refuses to forget a scope whose numbers would then be issued again. `held` is the key of one that
/// the sources still hold.
pub fn check_forget_scope(series: &Definition, scope: &str, held: Option<&str>) -> Result<()> {
    held.map_or(Ok(()), |key| {
        let name = &series.name;
        Err(Error::invalid(
            format!("cannot forget scope \"{scope}\" of series \"{name}\": rows still hold numbers of \"{key}\""),
            "Delete those rows first.",
        ))
    })
}
