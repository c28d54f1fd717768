//! Stepping: which numbers follow a counter's last one.

use crate::{Error, ErrorKind, Key, Result};

/// How a series counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub start: i64,
    /// The step that a new counter gets. An existing counter follows its own.
    pub step: i64,
    /// `i64::MAX` where the series has no maximum.
    pub max: i64,
    pub cycle: bool,
}

/// A row of the `sequence` table, less its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub current_no: i64,
    pub step: i64,
}

/// How many numbers one call asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(u64);

/// Numbers that follow each other under one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The rule, with the counter's own step.
    rule: Rule,
    first: i64,
    len: u64,
}

impl Count {
    pub const ONE: Self = Self(1);
    pub const MAX: i64 = 10_000_000;

    pub fn new(key: Key, n: i64) -> Result<Self> {
        if (0..=Self::MAX).contains(&n) {
            return Ok(Self(n.unsigned_abs()));
        }
        Err(Error::invalid(
            format!("cannot take {n} numbers from \"{key}\""),
            format!("Ask for 0 to {} numbers at a time.", Self::MAX),
        ))
    }

    /// As many as lie after `counter` and up to `last`, within its lap. It has no limit.
    pub fn reaching(rule: Rule, counter: Option<Counter>, last: i64) -> Self {
        let run = rule.take_up_to(counter, 1);
        Self(if run.is_empty() {
            0
        } else {
            run.count_up_to(last)
        })
    }

    pub fn get(self) -> u64 {
        self.0
    }
}

impl Rule {
    /// The rule of a key that no series governs.
    pub const PLAIN: Self = Self {
        start: 1,
        step: 1,
        max: 999_999,
        cycle: true,
    };

    /// The `n` numbers after `counter`, or from the start where there is no counter yet.
    #[inline]
    pub fn take(self, key: Key, counter: Option<Counter>, n: u64) -> Result<Run> {
        let run = self.take_up_to(counter, n);
        if run.len < n {
            return Err(exhausted(key, n, run.len));
        }
        Ok(run)
    }

    /// As [`Rule::take`], but shorter where the counter runs out.
    #[inline]
    pub fn take_up_to(mut self, counter: Option<Counter>, n: u64) -> Run {
        let first = match counter {
            Some(counter) => {
                self.step = counter.step;
                self.after(counter.current_no)
            }
            None => Some(self.start),
        };
        let len = match first {
            None => 0,
            Some(_) if n <= 1 || (self.cycle && self.step >= 0) => n,
            Some(first) => n.min(self.steps_in_lap(first).saturating_add(1)),
        };
        Run {
            rule: self,
            first: first.unwrap_or(self.max),
            len,
        }
    }

    /// This rule with the counter's own step, for a series: only a plain key may stand still or fall.
    pub fn following(self, key: Key, counter: Option<Counter>) -> Result<Self> {
        match counter.map_or(self.step, |counter| counter.step) {
            step @ 1.. => Ok(Self { step, ..self }),
            step => Err(stands_still(key, step)),
        }
    }

    /// How many numbers lie between the start and the maximum.
    pub(crate) fn lap(self) -> u64 {
        self.steps_in_lap(self.start).saturating_add(1)
    }

    /// How many numbers `counter` has left before it wraps or is used up. None if it never rises.
    pub fn remaining(mut self, counter: Counter) -> Option<u64> {
        self.step = counter.step;
        (self.step > 0).then(|| self.steps_in_lap(counter.current_no))
    }

    /// `counter` set back so that its next number is the start.
    pub fn restart(self, key: Key, counter: Counter) -> Result<Counter> {
        let current_no = self.start.checked_sub(counter.step).ok_or_else(|| {
            Error::invalid(
                format!("cannot restart counter \"{key}\": no number comes before its start"),
                "Forget the counter instead.",
            )
        })?;
        Ok(Counter {
            current_no,
            ..counter
        })
    }

    /// The `n` numbers after `counter`, or as many as there are below a maximum that was set.
    pub fn skip(self, key: Key, counter: Counter, n: u64) -> Result<Run> {
        match self.max {
            i64::MAX => self.take(key, Some(counter), n),
            _ => Ok(self.take_up_to(Some(counter), n)),
        }
    }

    /// `counter` moved past the numbers up to `last`, or None if it is past them already.
    ///
    /// It moves by whole steps, so shards that share a series stay apart.
    pub fn pass(self, counter: Option<Counter>, last: i64) -> Option<Counter> {
        let step = counter.map_or(self.step, |counter| counter.step);
        let from = counter.map_or(self.start, |counter| counter.current_no);
        if last < from {
            return None;
        }
        let overshoot = last.abs_diff(from) % step.max(1).unsigned_abs();
        let current_no = last - overshoot.cast_signed();
        Some(Counter { current_no, step }).filter(|moved| Some(*moved) != counter)
    }

    /// As [`Rule::pass`], but refused where the counter would then wrap, which leads back.
    pub fn advance(self, key: Key, counter: Option<Counter>, last: i64) -> Result<Option<Counter>> {
        match self.pass(counter, last) {
            Some(moved) if self.cycle && self.remaining(moved) == Some(0) => Err(Error::invalid(
                format!(
                    "counter \"{key}\" has no number above {last}: it wraps past {}",
                    self.max
                ),
                "Define a series for it with a higher max, or with none.",
            )),
            moved => Ok(moved),
        }
    }

    #[inline]
    fn after(self, number: i64) -> Option<i64> {
        let next = i128::from(number) + i128::from(self.step);
        if next > i128::from(self.max) {
            return self.cycle.then_some(self.start);
        }
        i64::try_from(next).ok()
    }

    /// How many steps lead from `number` to the end of the range.
    fn steps_in_lap(self, number: i64) -> u64 {
        match self.step {
            0 => u64::MAX,
            1.. if number >= self.max => 0,
            1.. => self.max.abs_diff(number) / self.step.unsigned_abs(),
            ..0 => i64::MIN.abs_diff(number) / self.step.unsigned_abs(),
        }
    }
}

/// The error for a series' counter whose step is below 1.
#[cold]
pub fn stands_still(key: Key, step: impl std::fmt::Display) -> Error {
    Error::invalid(
        format!("counter \"{key}\" has step {step}, which would repeat its numbers"),
        "Set its step to 1 or more.",
    )
}

/// The error for a counter that was asked for `n` numbers and has only `left`.
#[cold]
pub fn exhausted(key: Key, n: u64, left: u64) -> Error {
    let message = match left {
        0 => format!("counter \"{key}\" is used up"),
        _ => format!("counter \"{key}\" has {left} left of the {n} numbers asked for"),
    };
    let hint = "Raise the series' max, or let it cycle if its numbers may repeat.";
    Error::new(ErrorKind::Exhausted, message, hint)
}

impl Run {
    #[inline]
    pub fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first number. It means nothing in an empty run.
    #[inline]
    pub fn first(&self) -> i64 {
        self.first
    }

    /// The counter once the whole run is taken. The run must not be empty.
    #[inline]
    pub fn counter(&self) -> Counter {
        Counter {
            current_no: self.at(self.len - 1),
            step: self.rule.step,
        }
    }

    /// Removes the first `n` numbers, or all if there are fewer, and returns them.
    #[inline]
    pub fn split_front(&mut self, n: u64) -> Self {
        let front = Self {
            len: n.min(self.len),
            ..*self
        };
        self.len -= front.len;
        if self.len > 0 {
            self.first = front.at(front.len);
        }
        front
    }

    #[inline]
    pub(crate) fn step(&self) -> i64 {
        self.rule.step
    }

    pub(crate) fn cycles(&self) -> bool {
        self.rule.cycle
    }

    /// Adds `n` numbers that are known to follow.
    pub(crate) fn lengthen(&mut self, n: u64) {
        self.len = self.len.saturating_add(n);
    }

    /// How many numbers it has before it ends or wraps.
    pub(crate) fn len_in_lap(&self) -> u64 {
        self.len
            .min(self.rule.steps_in_lap(self.first).saturating_add(1))
    }

    /// How many numbers of this lap lie from the first up to `last`, within the run or past its end.
    pub(crate) fn count_up_to(&self, last: i64) -> u64 {
        let max = last.min(self.rule.max);
        match max < self.first {
            true => 0,
            false => Rule { max, ..self.rule }
                .steps_in_lap(self.first)
                .saturating_add(1),
        }
    }

    /// The numbers, in order.
    pub fn numbers(self) -> impl Iterator<Item = i64> {
        std::iter::successors(Some(self.first), move |&number| self.rule.after(number))
            .zip(0..self.len)
            .map(|(number, _)| number)
    }

    #[inline]
    fn at(&self, index: u64) -> i64 {
        if index == 0 {
            return self.first;
        }
        let rule = self.rule;
        // One step is the common case, and needs no division.
        if let (1, Some(second)) = (index, rule.after(self.first)) {
            return second;
        }
        let in_lap = rule.steps_in_lap(self.first);
        let (from, steps) = if index <= in_lap {
            (self.first, index)
        } else {
            (rule.start, (index - in_lap - 1) % rule.lap())
        };
        // The sum is within the range, so arithmetic modulo 2^64 gives it exactly.
        from.wrapping_add(rule.step.wrapping_mul(steps.cast_signed()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key() -> Key<'static> {
        Key::new("k").unwrap()
    }

    /// Small values and both ends of the range, where the arithmetic can go wrong.
    fn edgy(rng: &mut fastrand::Rng) -> i64 {
        match rng.u8(..6) {
            0 => i64::MAX - rng.i64(0..30),
            1 => i64::MIN + rng.i64(0..30),
            _ => rng.i64(-10..40),
        }
    }

    #[test]
    fn a_batch_equals_single_calls() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let (a, b) = (edgy(&mut rng), edgy(&mut rng));
            let rule = Rule {
                start: a.min(b),
                step: rng.i64(1..9),
                max: a.max(b),
                cycle: rng.bool(),
            };
            let before = rng.bool().then(|| Counter {
                current_no: edgy(&mut rng),
                step: edgy(&mut rng),
            });
            let n = rng.u64(1..60);

            let mut counter = before;
            let singles: Vec<i64> = (0..n)
                .map_while(|_| {
                    let run = rule.take(key(), counter, 1).ok()?;
                    counter = Some(run.counter());
                    Some(run.first())
                })
                .collect();

            let run = rule.take_up_to(before, n);
            assert_eq!(run.numbers().collect::<Vec<_>>(), singles);
            assert_eq!(rule.take(key(), before, n).is_ok(), run.len() == n);
            if !run.is_empty() {
                assert_eq!(Some(run.counter()), counter, "{rule:?} {before:?} {n}");
            }
        }
    }

    #[test]
    fn advance_keeps_a_shard_on_its_own_numbers() {
        let shard = Rule {
            start: 2,
            step: 10,
            ..Rule::PLAIN
        };
        let advance = |counter, last| shard.advance(key(), counter, last).unwrap();
        let moved = advance(None, 57);
        assert_eq!(shard.take(key(), moved, 1).unwrap().first(), 62);
        assert_eq!(advance(moved, 61), None);
        assert_eq!(advance(moved, 3), None);
        assert_eq!(advance(None, 1), None);
        assert_eq!(advance(None, 2).unwrap().current_no, 2);
    }

    #[test]
    fn advance_never_wraps_a_counter() {
        assert!(Rule::PLAIN.advance(key(), None, 999_998).is_ok());
        assert!(Rule::PLAIN.advance(key(), None, 999_999).is_err());
        assert!(Rule::PLAIN.advance(key(), None, 2_000_000).is_err());
    }

    #[test]
    fn a_count_is_between_zero_and_ten_million() {
        assert!(Count::new(key(), 0).is_ok() && Count::new(key(), 10_000_000).is_ok());
        assert!(Count::new(key(), -1).is_err() && Count::new(key(), 10_000_001).is_err());
    }
}
