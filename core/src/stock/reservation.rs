//! Raising a ceiling, and the tickets that stand for its numbers in Redis.

use crate::{Counter, Rule, Run};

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
    /// How many numbers of the lap come after it.
    pub(super) unreserved: u64,
}

impl Reservation {
    /// Up to `n` numbers after `before`.
    pub fn new(rule: Rule, before: Option<Counter>, offset: i64, n: u64) -> Self {
        let run = rule.take_up_to(before, n);
        let after = (!run.is_empty()).then(|| run.counter()).or(before);
        Self {
            before,
            run,
            ticket: position(rule, before) + i128::from(offset),
            unreserved: after.map_or(rule.lap(), |after| rule.remaining(after).unwrap_or(0)),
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
