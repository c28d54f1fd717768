//! Raising a ceiling, and the tickets that stand for its numbers in Redis.

use crate::{Counter, Error, Key, Result, Rule, Run};

/// Numbers set aside by raising the row's `current_no` past them.
///
/// Each has a ticket: the number plus an offset that is stored beside the row. The offset grows when
/// the counter wraps or goes back, so tickets rise by one step for ever. Redis counts tickets.
#[derive(Clone, Copy, Debug)]
pub struct Reservation {
    pub(super) before: Option<Counter>,
    pub(super) run: Run,
    /// The ticket just before that of the first number.
    pub(super) ticket: i128,
    pub(super) used_up: bool,
}

impl Reservation {
    /// Up to `n` numbers after `before`.
    pub fn new(rule: Rule, before: Option<Counter>, offset: i64, n: u64) -> Self {
        let run = rule.take_up_to(before, n);
        Self {
            before,
            run,
            ticket: position(rule, before) + i128::from(offset),
            used_up: run.len() < n,
        }
    }

    /// `rule` with the counter's own step, which must lead forward for a ceiling to mean anything.
    pub fn rule(key: Key, rule: Rule, counter: Option<Counter>) -> Result<Rule> {
        match counter.map_or(rule.step, |counter| counter.step) {
            step @ 1.. => Ok(Rule { step, ..rule }),
            step => Err(Error::invalid(
                format!("counter \"{key}\" has step {step}, which would repeat its numbers"),
                "Set its step to 1 or more.",
            )),
        }
    }

    /// The row to store, or None if nothing was reserved.
    pub fn counter(&self) -> Option<Counter> {
        (!self.run.is_empty()).then(|| self.run.counter())
    }

    /// The offset to store with that row.
    pub fn offset(&self) -> Option<i64> {
        let ticket = self.ticket + i128::from(self.run.len()) * i128::from(self.run.step());
        self.counter()
            .map(|counter| offset(ticket, counter.current_no))
    }
}

/// The offset under which tickets go on rising when the row `before` becomes `after`, or is deleted.
pub fn offset_after_going_back(
    rule: Rule,
    before: Counter,
    after: Option<Counter>,
    offset: i64,
) -> i64 {
    let distance = position(rule, Some(before)) - position(rule, after);
    saturate(i128::from(offset) + distance.max(0))
}

pub(super) fn offset(ticket: i128, number: i64) -> i64 {
    saturate(ticket - i128::from(number))
}

/// Redis refuses to count past 64 bits, so a value that is cut short here is never issued.
pub(super) fn saturate(value: i128) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn position(rule: Rule, counter: Option<Counter>) -> i128 {
    match counter {
        Some(counter) => counter.current_no.into(),
        None => i128::from(rule.start) - i128::from(rule.step),
    }
}
