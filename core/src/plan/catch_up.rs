//! Keeping counters ahead of the numbers in their sources.

use std::collections::BTreeMap;

use crate::{Counter, Date, Definition};

/// The highest number that a series' sources hold for each counter, in the order in which
/// counters are locked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Highest {
    numbers: BTreeMap<String, i64>,
    days: BTreeMap<String, Date>,
}

/// Why the sources were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// For a `sync`, or because a source is new.
    Asked,
    /// In passing, as every deploy does.
    Routine,
}

impl Highest {
    #[inline]
    pub fn note(&mut self, key: &str, number: i64) {
        keep_greater(&mut self.numbers, key, number);
    }

    /// Notes the date of a numbered row in a chronological attachment.
    #[inline]
    pub fn note_day(&mut self, key: &str, day: Date) {
        keep_greater(&mut self.days, key, day);
    }

    pub fn get(&self, key: &str) -> Option<i64> {
        self.numbers.get(key).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    pub fn numbers(&self) -> impl Iterator<Item = (&str, i64)> {
        self.numbers.iter().map(|(key, number)| (&**key, *number))
    }

    pub fn latest_days(&self) -> impl Iterator<Item = (&str, Date)> {
        self.days.iter().map(|(key, day)| (&**key, *day))
    }
}

#[inline]
fn keep_greater<T: Ord + Copy>(by_key: &mut BTreeMap<String, T>, key: &str, value: T) {
    match by_key.get_mut(key) {
        Some(kept) => *kept = value.max(*kept),
        None => drop(by_key.insert(key.to_owned(), value)),
    }
}

/// `counter`, or a new one, as it should be where its sources hold `highest`. None if it stays.
///
/// Once a counter has wrapped, its sources are rightly ahead of it. That is certain where they hold
/// the end of a lap, and possible for any cycling counter, which therefore moves only when asked.
pub fn catch_up(
    series: &Definition,
    counter: Option<Counter>,
    highest: i64,
    occasion: Occasion,
) -> Option<Counter> {
    let rule = series.rule();
    let moved = rule.pass(counter, highest)?;
    let may_have_wrapped = occasion == Occasion::Routine || rule.remaining(moved) == Some(0);
    (!(rule.cycle && counter.is_some() && may_have_wrapped)).then_some(moved)
}
